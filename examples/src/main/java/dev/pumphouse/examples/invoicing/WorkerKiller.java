package dev.pumphouse.examples.invoicing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.task.TaskContext;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

/** Kills workers at random, with SIGKILL, at any point of a task. */
final class WorkerKiller {
  private static final int TASK_MILLIS = 100;

  private WorkerKiller() {}

  /** Called in the application. Kills the worker of {@code percent} percent of all attempts. */
  static void registerHandler(Pumphouse house, int percent, Runnable onKill) {
    house.registerHandler(
        "attemptStarted",
        Long.class,
        pid -> {
          boolean shouldKill = ThreadLocalRandom.current().nextInt(100) < percent;
          if (shouldKill) {
            ProcessHandle.of(pid).ifPresent(worker -> scheduleKill(worker, onKill));
          }
          return shouldKill;
        });
  }

  /** Called in a task. Sends the worker's pid to the handler, which may schedule a kill. */
  static void reportAttemptStart(TaskContext runtime) {
    runtime.call("attemptStarted", ProcessHandle.current().pid());
  }

  private static void scheduleKill(ProcessHandle worker, Runnable onKill) {
    CompletableFuture.delayedExecutor(
            ThreadLocalRandom.current().nextInt(TASK_MILLIS), MILLISECONDS)
        .execute(
            () -> {
              if (worker.destroyForcibly()) {
                onKill.run();
              }
            });
  }
}
