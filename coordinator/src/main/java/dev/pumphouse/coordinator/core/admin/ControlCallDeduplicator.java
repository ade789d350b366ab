package dev.pumphouse.coordinator.core.admin;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import dev.pumphouse.common.protocol.CallId;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.coordinator.core.model.ControlCallLog;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.state.Transaction;
import dev.pumphouse.proto.ControlCallRecord;
import java.util.function.Supplier;

/** Makes a control call act once, however often it arrives, and to whichever leader. */
public record ControlCallDeduplicator(
    ControlCallLog log, Transaction transaction, CoreClock clock) {
  private static final int MAX_RESPONSE_BYTES = 64 << 10;

  /** Runs {@code operation}, or returns the response that it gave earlier for {@code id}. */
  public <T extends MessageLite> T runOnce(
      CallId id, Parser<T> responseParser, Supplier<T> operation) {
    ControlCallRecord earlier = log.findRecord(id.value());
    if (earlier != null) {
      return parseResponse(earlier, responseParser);
    }
    if (id.ageMillis() > 0 && log.mayHaveEvictedSince(clock.getWallMillis() - id.ageMillis())) {
      throw new RequestRejectedException(
          RequestRejectedException.Kind.ABORTED,
          "it was first sent "
              + Durations.format(id.ageMillis())
              + " ago, and the coordinator no longer has the calls of that time");
    }
    T response = operation.get();
    ControlCallRecord.Builder call =
        ControlCallRecord.newBuilder().setId(id.value()).setAt(clock.getWallMillis());
    if (response.getSerializedSize() <= MAX_RESPONSE_BYTES) {
      call.setResponse(response.toByteString());
    }
    transaction.writeControlCall(call.build());
    return response;
  }

  private static <T> T parseResponse(ControlCallRecord call, Parser<T> parser) {
    if (!call.hasResponse()) {
      throw RequestRejectedException.conflict(
          "the request has taken effect, but its response was lost and was too large to keep");
    }
    try {
      return parser.parseFrom(call.getResponse());
    } catch (InvalidProtocolBufferException e) {
      throw RequestRejectedException.invalid(
          "the call id " + call.getId() + " was used for another method");
    }
  }
}
