package dev.pumphouse.agent.core;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.UnsafeByteOperations;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.worker.attempt.Attempt.ResultKind;
import dev.pumphouse.worker.attempt.FailureInfo;
import org.jspecify.annotations.Nullable;

/** Converts the results and failures of attempts to outcomes. */
public final class OutcomeFactory {
  private OutcomeFactory() {}

  public static TaskOutcome.Builder fromResult(
      AssignedAttempt attempt, ResultKind kind, byte[] value, @Nullable FailureInfo failure) {
    TaskOutcome.Builder outcome;
    if (kind == ResultKind.COMPLETED) {
      outcome = TaskOutcome.newBuilder().setState(State.STATE_COMPLETED);
    } else if (kind == ResultKind.CANCELLED) {
      outcome = fromStopReason(attempt);
      outcome.getFailureBuilder().setStack(failure == null ? "" : failure.stack());
    } else {
      Cause cause =
          kind == ResultKind.THREW
              ? Cause.CAUSE_EXCEPTION
              : kind == ResultKind.BAD_VALUE ? Cause.CAUSE_INVALID : Cause.CAUSE_CRASH;
      outcome = fromFailure(cause, requireNonNull(failure));
    }
    return outcome.setValue(UnsafeByteOperations.unsafeWrap(value));
  }

  /** {@code attempt} must have a stop reason. */
  public static TaskOutcome.Builder fromStopReason(AssignedAttempt attempt) {
    return requireNonNull(attempt.getStopReason()).toBuilder();
  }

  public static TaskOutcome.Builder fromFailure(Cause cause, String message) {
    return fromFailure(cause, FailureInfo.of(message));
  }

  public static TaskOutcome.Builder fromFailure(Cause cause, FailureInfo failure) {
    return TaskOutcome.newBuilder()
        .setState(State.STATE_FAILED)
        .setFailure(
            TaskOutcomes.createFailure(cause, failure.type(), failure.message(), failure.stack()));
  }

  public static TaskOutcome.Builder fromInitFailure(FailureInfo failure) {
    String message = "the worker's init failed: " + failure.message();
    return fromFailure(
        Cause.CAUSE_WORKER_START, new FailureInfo(failure.type(), message, failure.stack()));
  }

  public static FailureInfo toFailureInfo(Failure failure) {
    return new FailureInfo(failure.getType(), failure.getMessage(), failure.getStack());
  }
}
