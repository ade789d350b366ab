package dev.pumphouse.client;

import dev.pumphouse.client.core.batch.BatchEntry;
import dev.pumphouse.client.internal.tasks.TaskController;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How one input of a batch ended. */
public final class Outcome<T extends @Nullable Object, R extends @Nullable Object> {
  final BatchEntry<T> entry;
  private final TaskController controller;

  Outcome(BatchEntry<T> entry, TaskController controller) {
    this.entry = entry;
    this.controller = controller;
  }

  public T input() {
    return entry.input;
  }

  /** The input's position in the source, from 0. */
  public long index() {
    return entry.index;
  }

  public String taskId() {
    return controller.decoder().formatTaskId(entry.task);
  }

  public TaskState state() {
    return controller.decoder().resolveState(entry.task);
  }

  /**
   * As {@link TaskHandle#result}.
   *
   * @throws TaskFailedException if the task did not complete, and has no partial result or output
   */
  public R result() {
    return castResult(controller.readResult(entry.task));
  }

  /** As {@link TaskHandle#resultOrElse}. */
  public R resultOrElse(R fallback) {
    return castResult(controller.readResultOrElse(entry.task, fallback));
  }

  /** As {@link TaskHandle#resultOrNull}. */
  public @Nullable R resultOrNull() {
    return castResult(controller.readResultOrElse(entry.task, null));
  }

  /** As {@link TaskHandle#acknowledge}. */
  public void acknowledge() {
    controller.acknowledgeOutcome(entry.task);
  }

  public Optional<TaskError> error() {
    return controller.decoder().findError(entry.task);
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // R is the result type of the batch's function.
  private R castResult(@Nullable Object value) {
    return (R) value;
  }

  @Override
  public String toString() {
    return input()
        + " "
        + state()
        + ": "
        + error().map(TaskError::toString).orElseGet(() -> String.valueOf(result()));
  }
}
