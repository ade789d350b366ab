package dev.pumphouse.common.protocol;

import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.TaskOutcome;

/** Creates the outcomes that no worker reports. */
public final class TaskOutcomes {
  private TaskOutcomes() {}

  public static Failure createFailure(Cause cause, String message) {
    return Failure.newBuilder().setCause(cause).setMessage(message).build();
  }

  /** {@code type} is the class name of the exception, or empty. */
  public static Failure createFailure(Cause cause, String type, String message, String stack) {
    return createFailure(cause, message).toBuilder().setType(type).setStack(stack).build();
  }

  public static TaskOutcome of(State state, Cause cause, String message) {
    return TaskOutcome.newBuilder()
        .setState(state)
        .setFailure(createFailure(cause, message))
        .build();
  }

  public static TaskOutcome ofFailure(Failure failure) {
    return TaskOutcome.newBuilder().setState(State.STATE_FAILED).setFailure(failure).build();
  }

  /** Returns the outcome of a task that {@code stop} has stopped. */
  public static TaskOutcome ofStop(StopSpec stop) {
    if (!stop.getLostReason().isEmpty()) {
      return of(State.STATE_LOST, Cause.CAUSE_LOST_AGENT, stop.getLostReason());
    }
    return stop.getKill()
        ? of(State.STATE_KILLED, Cause.CAUSE_STOPPED, "killed on request")
        : of(State.STATE_CANCELLED, Cause.CAUSE_STOPPED, "cancelled on request");
  }
}
