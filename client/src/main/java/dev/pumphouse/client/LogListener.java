package dev.pumphouse.client;

import dev.pumphouse.task.LogLevel;

/** Receives tasks' log lines, standard output and error among them, in the pump. */
@FunctionalInterface
public interface LogListener {
  void onLog(TaskHandle<?> task, LogLevel level, String message);
}
