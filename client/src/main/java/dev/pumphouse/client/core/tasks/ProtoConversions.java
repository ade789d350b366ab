package dev.pumphouse.client.core.tasks;

import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Failure;
import java.util.Arrays;

/** Converts between protocol values and the public types that describe a task's outcome. */
public final class ProtoConversions {
  private static final TaskState[] STATES = TaskState.values();

  private ProtoConversions() {}

  /** The protocol lists the same states in the same order, from 1. */
  public static TaskState toTaskState(int stateNumber) {
    return STATES[stateNumber - 1];
  }

  public static Cause toCause(TaskError.Kind kind) {
    return Cause.valueOf("CAUSE_" + kind.name());
  }

  public static TaskError toTaskError(Failure failure) {
    TaskError.Kind kind =
        Arrays.stream(TaskError.Kind.values())
            .filter(candidate -> toCause(candidate) == failure.getCause())
            .findAny()
            .orElse(TaskError.Kind.EXCEPTION);
    return new TaskError(kind, failure.getType(), failure.getMessage(), failure.getStack());
  }
}
