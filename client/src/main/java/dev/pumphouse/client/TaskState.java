package dev.pumphouse.client;

/** The state of a task. All states but the first two are final. */
public enum TaskState {
  QUEUED,
  RUNNING,
  COMPLETED,
  FAILED,
  CANCELLED,
  KILLED,
  TIMED_OUT,
  /** The task's agent was lost, and may have started the task. */
  LOST;

  public boolean isFinal() {
    return this != QUEUED && this != RUNNING;
  }
}
