package dev.pumphouse.client.core.tasks;

/** A future that receives a task's outcome. */
public interface OutcomeFuture {
  /** Completes the future from its task, which has ended or never will. Runs dependent stages. */
  void completeFromTask();

  boolean isDone();

  /** Whether the future has stages, all have run, and none has failed unless the task did. */
  boolean isConsumedByStages();
}
