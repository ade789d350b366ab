package dev.pumphouse.client.internal.session;

import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.batch.BatchManager;
import dev.pumphouse.client.internal.pump.Pump;
import dev.pumphouse.client.internal.tasks.TaskFinder;
import dev.pumphouse.client.spi.EmbeddedCluster;
import dev.pumphouse.proto.ClientMessage;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Asks the coordinator for one task at a time, and runs the task on the calling thread. */
public final class ManualScheduler {
  private final TaskFinder finder;
  private final BatchManager batches;
  private final EmbeddedCluster cluster;

  /** The thread that is running a task. Guarded by the session's lock. */
  private @Nullable Thread runningThread;

  ManualScheduler(TaskFinder finder, BatchManager batches, EmbeddedCluster cluster) {

    this.finder = finder;
    this.batches = batches;
    this.cluster = cluster;
  }

  public int runAll() {
    int runCount = 0;
    for (List<TaskRecord> tasks = listLiveTasks(); !tasks.isEmpty(); tasks = listLiveTasks()) {
      for (TaskRecord task : tasks) {
        runCount += runTask(task) ? 1 : 0;
      }
    }
    return runCount;
  }

  private List<TaskRecord> listLiveTasks() {
    batches.advanceBatches();
    return finder.listTasks(task -> !task.isDone());
  }

  /** Runs the task's attempts, with no back-off, until it has ended. Returns whether it ran any. */
  public boolean runTask(TaskRecord task) {
    finder.monitor().runLocked(this::becomeRunningThread);
    try {
      boolean ran = false;
      while (!task.isDone()) {
        ran |= runAttempt(task);
      }
      return ran;
    } finally {
      finder.monitor().runAndSignal(() -> runningThread = null);
    }
  }

  /** Waits in the pump, since the task that another thread runs may call a handler. */
  private void becomeRunningThread() {
    if (finder.monitor().pump.isInCallback() || Thread.currentThread().equals(runningThread)) {
      throw new IllegalStateException(
          "a handler, a listener or a task must not run tasks, since they would wait for it to"
              + " return");
    }
    while (runningThread != null) {
      finder.monitor().awaitLocked(() -> runningThread == null, Pump.NO_TIMEOUT);
    }
    runningThread = Thread.currentThread();
  }

  private boolean runAttempt(TaskRecord task) {
    CompletableFuture<EmbeddedCluster.ManualAttempt> attempt = cluster.expectManualAttempt();
    finder.monitor().signalWhenDone(attempt);
    int retryCount =
        finder
            .monitor()
            .callLocked(
                () -> {
                  finder
                      .session()
                      .core
                      .sendMessage(ClientMessage.newBuilder().setRunManually(task.number));
                  return task.getRetryCount();
                });
    finder.monitor().awaitCondition(() -> attempt.isDone() || task.isDone());
    boolean assigned = attempt.isDone();
    if (assigned) {
      attempt.join().run(this::awaitReply);
    }
    finder.monitor().awaitCondition(() -> task.isDone() || task.getRetryCount() > retryCount);
    return assigned;
  }

  private void awaitReply(CompletableFuture<?> reply) {
    finder.monitor().signalWhenDone(reply);
    finder.monitor().awaitCondition(reply::isDone);
  }

  /** Requires the lock. Turns a wait for a task that no thread is running into an error. */
  void checkWaitCanEnd(BooleanSupplier condition) {
    if (wouldDeadlock(condition)) {
      finder.monitor().syncWithCoordinator(); // A cancel may be in transit.
      if (wouldDeadlock(condition)) {
        throw new IllegalStateException(
            "in a manual session nothing runs by itself: call runAll() or runNow(id) first, or"
                + " wait with a time limit if another thread will");
      }
    }
  }

  private boolean wouldDeadlock(BooleanSupplier condition) {
    return runningThread == null
        && finder.monitor().pump.isOwnThread()
        && !finder.monitor().hasEnded()
        && !condition.getAsBoolean();
  }
}
