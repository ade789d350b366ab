package dev.pumphouse.common.transport;

import com.google.common.base.Throwables;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import java.security.cert.CertificateException;
import java.util.List;

/** Opens channels to a coordinator: over the network with a ticket, or inside this process. */
public interface ChannelFactory {
  /** Returns a new channel. Each call may use another of the coordinator's addresses. */
  ManagedChannel createChannel();

  /** Returns how many calls of {@link #createChannel} it takes to try every address. */
  default int getAddressCount() {
    return 1;
  }

  /** Adds the addresses that a coordinator advertised for itself and its standbys. */
  default void addAddresses(List<String> addresses) {}

  /** Releases the threads of the channels, which must have been shut down. */
  default void releaseThreads() {}

  /** Completes "the coordinator ...", as in "at host:7400". */
  String describeTarget();

  /** Whether a retry cannot succeed after a call has failed with {@code status}. */
  default boolean isPermanentFailure(Status status) {
    return switch (status.getCode()) {
      case UNAUTHENTICATED,
          PERMISSION_DENIED,
          FAILED_PRECONDITION,
          INVALID_ARGUMENT,
          NOT_FOUND,
          ALREADY_EXISTS,
          ABORTED,
          DATA_LOSS ->
          true;
      default -> false;
    };
  }

  /** Converts {@code status} to an exception whose message is one user-facing line. */
  default CoordinatorRpcException toException(Status status) {
    List<Throwable> causes = Throwables.getCausalChain(status.asRuntimeException());
    String rootMessage = causes.size() == 1 ? null : causes.get(causes.size() - 1).getMessage();
    String reason = rootMessage != null ? rootMessage : status.getDescription();
    String message;
    if (causes.stream().anyMatch(CertificateException.class::isInstance)) {
      message =
          "the coordinator "
              + describeTarget()
              + " has a certificate other than the ticket's: the ticket is for another cluster, or"
              + " out of date";
    } else if (isPermanentFailure(status)) {
      message = String.valueOf(status.getDescription());
    } else {
      message =
          "cannot reach the coordinator "
              + describeTarget()
              + ": "
              + (reason == null ? status.getCode() : reason.lines().findFirst().orElse(""));
    }
    return new CoordinatorRpcException(message, status.asRuntimeException());
  }
}
