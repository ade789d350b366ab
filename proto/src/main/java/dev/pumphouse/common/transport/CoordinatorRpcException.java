package dev.pumphouse.common.transport;

import org.jspecify.annotations.Nullable;

/** The coordinator is unreachable, or rejected a call. The message is one user-facing line. */
public class CoordinatorRpcException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public CoordinatorRpcException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** A call that changes the cluster may have reached the coordinator, but got no response. */
  public static final class OutcomeUnknown extends CoordinatorRpcException {
    private static final long serialVersionUID = 1L;

    OutcomeUnknown(CoordinatorRpcException cause) {
      super(
          "the outcome is unknown, and the request may have taken effect or may still do so: "
              + cause.getMessage(),
          cause);
    }
  }
}
