package dev.pumphouse.bench.harness;

import dev.pumphouse.task.Task;
import dev.pumphouse.task.TaskFunction;

/**
 * Tasks in a separate class, as the peers' tasks are, so that a worker does not load the
 * benchmark's classes.
 */
public final class TinyTasks {
  private static boolean hasRunInThisJvm;

  private TinyTasks() {}

  static Task<Integer> increment(int n) {
    return runtime -> n + 1;
  }

  public static <T> TaskFunction<T, T> echo() {
    return (runtime, input) -> input;
  }

  /** The task returns -1 in a JVM that has run such a task before. */
  public static Task<Integer> incrementIfFirstInItsJvm(int n) {
    return runtime -> {
      boolean first = !hasRunInThisJvm;
      hasRunInThisJvm = true;
      return first ? n + 1 : -1;
    };
  }
}
