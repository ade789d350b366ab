package dev.pumphouse.it.containers;

import dev.pumphouse.task.TaskContext;
import java.io.Serializable;

/** One attempt of a task, as recorded by the task. */
record AttemptRecord(int input, int attempt, String host, long pid) implements Serializable {
  static AttemptRecord of(TaskContext runtime, int input) {
    return new AttemptRecord(
        input, runtime.attempt(), System.getenv("HOSTNAME"), ProcessHandle.current().pid());
  }

  String getWorkerId() {
    return host + "/" + pid;
  }
}
