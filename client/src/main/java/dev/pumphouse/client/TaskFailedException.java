package dev.pumphouse.client;

import org.jspecify.annotations.Nullable;

/**
 * A task did not complete. Its cause is the task's own exception, if it threw one that can be
 * serialised.
 */
public final class TaskFailedException extends PumphouseException {
  private static final long serialVersionUID = 1L;

  private final TaskState state;
  private final TaskError error;

  /** {@code task} identifies the task in the message, and {@code thrown} becomes the cause. */
  public TaskFailedException(
      String task, TaskState state, TaskError error, @Nullable Throwable thrown) {
    super(
        "task "
            + task
            + " ended "
            + state
            + ": "
            + error
            + (thrown != null || error.stack().isEmpty()
                ? ""
                : "\n" + error.stack().stripTrailing()),
        thrown);
    this.state = state;
    this.error = error;
  }

  public TaskState state() {
    return state;
  }

  public TaskError error() {
    return error;
  }
}
