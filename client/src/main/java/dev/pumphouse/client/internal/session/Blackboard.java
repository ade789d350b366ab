package dev.pumphouse.client.internal.session;

import com.google.protobuf.UnsafeByteOperations;
import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.internal.pump.CoordinatorConnection;
import dev.pumphouse.client.internal.pump.Pump;
import dev.pumphouse.client.internal.pump.SessionMonitor;
import dev.pumphouse.common.protocol.NameValidator;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Publish;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueTypes;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Publishes a session's values, and keeps their total size within the limit. */
public final class Blackboard {
  private final SessionMonitor monitor;
  private final CoordinatorConnection connection;
  private final SessionCore session;
  private final ValueTypes types;

  // Guarded by the session's lock.
  private final Map<String, Long> bytesByKey = new HashMap<>();
  private long totalBytes;

  Blackboard(
      SessionMonitor monitor,
      CoordinatorConnection connection,
      SessionCore session,
      ValueTypes types) {
    this.monitor = monitor;
    this.connection = connection;
    this.session = session;
    this.types = types;
  }

  public void publishValue(String key, @Nullable Object value) {
    if (!connection.wasOpened()) {
      return; // A static initialiser that publishes must not fail the task that triggered it.
    }
    Publish.Builder entry =
        Publish.newBuilder().setKey(NameValidator.checkKey("a blackboard key", key));
    if (value != null) {
      entry.setValue(
          UnsafeByteOperations.unsafeWrap(
              ValueCodec.encode("the value for \"" + key + "\"", value, types)));
    }
    monitor.runLocked(() -> sendEntry(entry.build()));
  }

  private void sendEntry(Publish entry) {
    // A handler or listener cannot wait, so it may exceed the limit slightly.
    if (session.core.isOutboxFull() && !monitor.pump.isInCallback()) {
      monitor.awaitLocked(() -> !session.core.isOutboxFull(), Pump.NO_TIMEOUT);
    }
    monitor.checkOpen();
    long bytes = Protocol.countBlackboardBytes(entry);
    long newTotalBytes = totalBytes + bytes - bytesByKey.getOrDefault(entry.getKey(), 0L);
    if (newTotalBytes > Protocol.MAX_BLACKBOARD_BYTES) {
      throw new IllegalArgumentException(
          "the blackboard would take %d bytes, and the limit is %d (256 MiB): publish null to remove a key"
              .formatted(newTotalBytes, Protocol.MAX_BLACKBOARD_BYTES));
    }
    totalBytes = newTotalBytes;
    bytesByKey.compute(entry.getKey(), (unused, previous) -> bytes == 0 ? null : bytes);
    session.core.sendMessage(ClientMessage.newBuilder().setPublish(entry));
  }
}
