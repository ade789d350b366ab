package dev.pumphouse.coordinator.rpc;

import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.store.StoreException;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.UncheckedIOException;
import java.util.function.Supplier;

/** Reports rejections and store failures to a caller as gRPC statuses. */
final class RpcErrors {
  private RpcErrors() {}

  /** Ends the call of {@code responses} with the status and message of {@code failure}. */
  static void failCall(StreamObserver<?> responses, Throwable failure) {
    responses.onError(toStatus(failure).withDescription(failure.getMessage()).asRuntimeException());
  }

  /** Starts a streaming call. If {@code start} throws, fails the call and discards its requests. */
  static <I> StreamObserver<I> startOrFailCall(
      StreamObserver<?> responses, Supplier<StreamObserver<I>> start) {
    try {
      return start.get();
    } catch (RequestRejectedException | UncheckedIOException failure) {
      failCall(responses, failure);
      return new StreamObserver<>() {
        @Override
        public void onNext(I ignored) {}

        @Override
        public void onError(Throwable ignored) {}

        @Override
        public void onCompleted() {}
      };
    }
  }

  private static Status toStatus(Throwable failure) {
    if (failure instanceof RequestRejectedException rejection) {
      return switch (rejection.getKind()) {
        case INVALID -> Status.INVALID_ARGUMENT;
        case NOT_FOUND -> Status.NOT_FOUND;
        case CONFLICT -> Status.FAILED_PRECONDITION;
        case SESSION_HELD -> Status.ALREADY_EXISTS;
        case ABORTED -> Status.ABORTED;
        case TRY_AGAIN -> Status.UNAVAILABLE;
      };
    }
    return failure instanceof StoreException.Unusable ? Status.DATA_LOSS : Status.UNAVAILABLE;
  }
}
