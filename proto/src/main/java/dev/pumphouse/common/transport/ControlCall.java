package dev.pumphouse.common.transport;

import dev.pumphouse.common.protocol.CallId;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.ControlGrpc;
import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ClientStreamTracer;
import io.grpc.ForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call of the control service, across its retries. A call that changes the cluster sends the
 * same {@link CallId} each time, so that it acts once.
 */
public final class ControlCall {
  private @Nullable String id;

  /** When the first transmission began that the leader may have applied, or zero. */
  private volatile long inDoubtSinceMillis;

  /** Returns a stub for one transmission of this call. */
  public ControlGrpc.ControlBlockingStub createStub(Channel channel) {
    return ControlGrpc.newBlockingStub(channel)
        .withInterceptors(
            new ClientInterceptor() {
              @Override
              public <I, O> ClientCall<I, O> interceptCall(
                  MethodDescriptor<I, O> method, CallOptions options, Channel next) {
                return Protocol.isQuery(method)
                    ? next.newCall(method, options)
                    : new Transmission<I, O>(method, options, next);
              }
            });
  }

  /** Returns the exception to throw when the call's retries have ended with {@code failure}. */
  public CoordinatorRpcException explainFailure(CoordinatorRpcException failure) {
    return inDoubtSinceMillis == 0 ? failure : new CoordinatorRpcException.OutcomeUnknown(failure);
  }

  /** Returns the response of {@code query}, which makes one RPC, or empty if that is NOT_FOUND. */
  public static <T> Optional<T> getIfFound(Supplier<T> query) {
    try {
      return Optional.of(query.get());
    } catch (StatusRuntimeException e) {
      if (e.getStatus().getCode() == Status.Code.NOT_FOUND) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private final class Transmission<I, O> extends ForwardingClientCall<I, O> {
    private final ClientCall<I, O> delegate;
    private final long startedAtMillis = Threads.getMonotonicMillis();
    private volatile boolean connected;

    Transmission(MethodDescriptor<I, O> method, CallOptions options, Channel channel) {
      delegate = channel.newCall(method, options.withStreamTracerFactory(new ConnectionTracer()));
    }

    @Override
    protected ClientCall<I, O> delegate() {
      return delegate;
    }

    @Override
    public void start(Listener<O> listener, Metadata headers) {
      id = id == null ? UUID.randomUUID().toString() : id;
      long ageMillis =
          inDoubtSinceMillis == 0 ? 0 : Math.max(1, startedAtMillis - inDoubtSinceMillis);
      headers.put(Protocol.CALL_ID_HEADER, new CallId(id, ageMillis).toHeader());
      super.start(
          new SimpleForwardingClientCallListener<>(listener) {
            @Override
            public void onClose(Status status, Metadata trailers) {
              recordStatus(status, trailers);
              super.onClose(status, trailers);
            }
          },
          headers);
    }

    private void recordStatus(Status status, Metadata trailers) {
      switch (status.getCode()) {
        // The leader has evaluated the call, so it had applied no earlier transmission.
        case INVALID_ARGUMENT, NOT_FOUND, FAILED_PRECONDITION -> inDoubtSinceMillis = 0;
        case UNAUTHENTICATED, PERMISSION_DENIED -> {}
        default -> {
          if (connected
              && inDoubtSinceMillis == 0
              && !trailers.containsKey(Protocol.STANDBY_TRAILER)) {
            inDoubtSinceMillis = startedAtMillis;
          }
        }
      }
    }

    /** gRPC creates a stream only on a connection that is established. */
    private final class ConnectionTracer extends ClientStreamTracer.Factory {
      @Override
      public ClientStreamTracer newClientStreamTracer(
          ClientStreamTracer.StreamInfo info, Metadata headers) {
        return new ClientStreamTracer() {
          @Override
          public void streamCreated(Attributes transportAttributes, Metadata sentHeaders) {
            connected = true;
          }
        };
      }
    }
  }
}
