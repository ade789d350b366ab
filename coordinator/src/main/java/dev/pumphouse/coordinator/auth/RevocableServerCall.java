package dev.pumphouse.coordinator.auth;

import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;

/** A call that any thread may end at any time. The service then sees it as cancelled. */
final class RevocableServerCall<I, O> extends SimpleForwardingServerCall<I, O> {
  private boolean closed;
  private volatile boolean revoked;

  RevocableServerCall(ServerCall<I, O> call) {
    super(call);
  }

  synchronized void revoke(Status reason) {
    revoked |= !closed;
    close(reason, new Metadata());
  }

  @Override
  public synchronized void sendHeaders(Metadata headers) {
    if (!closed) {
      super.sendHeaders(headers);
    }
  }

  @Override
  public synchronized void sendMessage(O message) {
    if (!closed) {
      super.sendMessage(message);
    }
  }

  @Override
  public synchronized void close(Status status, Metadata trailers) {
    if (!closed) {
      closed = true;
      super.close(status, trailers);
    }
  }

  /** Returns a listener that forwards to {@code service}, but no request after a revocation. */
  Listener<I> wrapListener(Listener<I> service, Runnable onEnd) {
    return new SimpleForwardingServerCallListener<>(service) {
      @Override
      public void onMessage(I message) {
        if (!revoked) {
          super.onMessage(message);
        }
      }

      @Override
      public void onHalfClose() {
        if (!revoked) {
          super.onHalfClose();
        }
      }

      @Override
      public void onComplete() {
        onEnd.run();
        if (revoked) {
          super.onCancel();
        } else {
          super.onComplete();
        }
      }

      @Override
      public void onCancel() {
        onEnd.run();
        super.onCancel();
      }
    };
  }
}
