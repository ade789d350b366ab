package dev.pumphouse.cli.support;

import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import io.grpc.Status;
import org.jspecify.annotations.Nullable;

/** Ends the command with a one-line message and an exit code. */
public final class CommandFailedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public final int exitCode;

  public CommandFailedException(int exitCode, @Nullable String message, @Nullable Throwable cause) {
    super(message, cause);
    this.exitCode = exitCode;
  }

  /**
   * Gives a rejected request and an unreachable coordinator different exit codes, so that a script
   * can retry the latter.
   */
  public static CommandFailedException of(CoordinatorRpcException failure) {
    int exitCode =
        switch (Status.fromThrowable(failure).getCode()) {
          case NOT_FOUND -> ExitCode.NOT_FOUND;
          case INVALID_ARGUMENT -> ExitCode.USAGE;
          case FAILED_PRECONDITION -> ExitCode.FAILED;
          default ->
              failure instanceof CoordinatorRpcException.OutcomeUnknown
                  ? ExitCode.OUTCOME_UNKNOWN
                  : ExitCode.NO_ACCESS;
        };
    return new CommandFailedException(exitCode, failure.getMessage(), failure);
  }

  static CommandFailedException of(PumphouseException failure) {
    return failure.getCause() instanceof CoordinatorRpcException rpcFailure
        ? of(rpcFailure)
        : new CommandFailedException(ExitCode.FAILED, failure.getMessage(), failure);
  }
}
