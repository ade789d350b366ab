package dev.pumphouse.embedded.simulation;

/** An attempt as the process that runs it sees it. Instances are compared by identity. */
final class SimulatedAttempt {
  final long id;
  final String taskId;
  final int number;
  final Job job;
  boolean cancelRequested;

  SimulatedAttempt(long id, String taskId, int number, Job job) {
    this.id = id;
    this.taskId = taskId;
    this.number = number;
    this.job = job;
  }
}
