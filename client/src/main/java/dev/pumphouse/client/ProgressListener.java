package dev.pumphouse.client;

/** Receives tasks' progress, in the pump. */
@FunctionalInterface
public interface ProgressListener {
  void onProgress(TaskHandle<?> task, int percent, String message);
}
