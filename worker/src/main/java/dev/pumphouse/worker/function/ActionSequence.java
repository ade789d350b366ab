package dev.pumphouse.worker.function;

import dev.pumphouse.task.Action;
import dev.pumphouse.task.TaskContext;

/** Two actions as one. Unlike a lambda of the client, it needs only the worker's jar. */
public record ActionSequence(Action first, Action second) implements Action {
  @Override
  public void run(TaskContext runtime) throws Exception {
    first.run(runtime);
    second.run(runtime);
  }
}
