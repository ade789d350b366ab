package dev.pumphouse.client.internal.tasks;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.ArgumentChecks;
import dev.pumphouse.client.internal.pump.SessionMonitor;
import dev.pumphouse.proto.StopSpec;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The operations on one task: waiting for it, reading its result and stopping it. Thread-safe. */
public record TaskController(
    SessionMonitor monitor, SessionCore session, ResultDecoder decoder, OutcomeReader reader) {
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(15);

  /** Whether the coordinator has stored the task. */
  public boolean isAccepted(TaskRecord task) {
    return monitor.callLocked(() -> session.core.isStored(task.submitSequence));
  }

  /** Reads the result, which may be partial. Throws if the task has none. */
  public @Nullable Object readResult(TaskRecord task) {
    Object value = readValue(task);
    if (!hasResult(task, value)) {
      throw decoder.createFailure(task);
    }
    return value;
  }

  public @Nullable Object readResultOrElse(TaskRecord task, @Nullable Object fallback) {
    Object value = readValue(task);
    return hasResult(task, value) ? value : fallback;
  }

  private boolean hasResult(TaskRecord task, @Nullable Object value) {
    TaskState state = decoder.resolveState(task);
    return state == TaskState.COMPLETED
        || (value != null && (state == TaskState.CANCELLED || task.getResult().isCommand));
  }

  @CanIgnoreReturnValue
  private @Nullable Object readValue(TaskRecord task) {
    checkEnded(task, "await() waits for it");
    Object value = decoder.decodeValue(task);
    reader.readOnThisThread(task);
    return value;
  }

  private void checkEnded(TaskRecord task, String remedy) {
    if (!task.isDone()) {
      throw new IllegalStateException(describeLiveTask(task) + ": " + remedy);
    }
  }

  private String describeLiveTask(TaskRecord task) {
    return "task " + decoder.formatTaskId(task) + " is still " + task.getState();
  }

  /** Does not read the outcome. */
  public void awaitEnd(TaskRecord task) {
    monitor.awaitTasks(task::isDone);
  }

  /** The task counts as awaited until it has been read, so that no listener acknowledges it. */
  public @Nullable Object awaitResult(TaskRecord task) {
    task.beginAwait();
    try {
      awaitEnd(task);
      readValue(task);
    } finally {
      task.endAwait(/* aborted= */ !task.isDone());
    }
    return decoder.decodeCompletedValue(task);
  }

  public @Nullable Object awaitResult(TaskRecord task, Duration maxWait) throws TimeoutException {
    boolean timedOut = false;
    task.beginAwait();
    try {
      timedOut = !monitor.awaitCondition(task::isDone, maxWait);
      if (timedOut) {
        throw new TimeoutException(describeLiveTask(task) + " after " + maxWait);
      }
      readValue(task);
    } finally {
      task.endAwait(/* aborted= */ timedOut || !task.isDone());
    }
    return decoder.decodeCompletedValue(task);
  }

  public static StopSpec createGracefulStop(Duration grace) {
    return StopSpec.newBuilder()
        .setGraceMillis(ArgumentChecks.toNonNegativeMillis("the grace period", grace))
        .build();
  }

  public void requestStop(TaskRecord task, StopSpec spec) {
    monitor.runLocked(() -> session.submits.requestStop(task, spec));
  }

  /** Like {@link #requestStop}, and discards the outcome if an {@code await} has been aborted. */
  public void stopByHandle(TaskRecord task, StopSpec spec) {
    monitor.runLocked(
        () -> {
          session.submits.requestStop(task, spec);
          task.recordStopByHandle();
          if (task.isAbandoned() && task.isDone()) {
            reader.discardOutcome(task);
          }
        });
  }

  public void killTask(TaskRecord task) {
    stopByHandle(task, StopSpec.newBuilder().setKill(true).build());
  }

  /**
   * Kills and abandons the task, unless the {@code await} that has just ended has read its outcome.
   * An outcome that the {@code await} failed to fetch stays unread.
   */
  public void killIfAwaitAborted(TaskRecord task) {
    if (!monitor.callLocked(task::isRead)) {
      // The task may have ended since the interrupt.
      task.endAwait(/* aborted= */ Thread.currentThread().isInterrupted());
      killTask(task);
    }
  }

  /**
   * Waits until each task, which has been asked to stop, has ended or is known to have started.
   * Returns early if the coordinator is unreachable, and preserves the thread's interrupt status.
   */
  public void awaitDequeued(List<TaskRecord> tasks) {
    long deadlineNanos = System.nanoTime() + STOP_TIMEOUT.toNanos();
    boolean interrupted = Thread.interrupted();
    monitor.lock.lock();
    try {
      for (TaskRecord task : tasks) {
        BooleanSupplier isResolved =
            () ->
                task.getState() != TaskState.QUEUED
                    || session.core.getLeaseSettings() == null
                    || monitor.hasEnded();
        Duration remaining = Duration.ofNanos(deadlineNanos - System.nanoTime());
        var unused = monitor.pump.awaitWithoutPumping(isResolved, remaining);
      }
    } finally {
      monitor.lock.unlock();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  public void acknowledgeOutcome(TaskRecord task) {
    checkEnded(task, "acknowledge it when it has ended");
    monitor.runAndSignal(() -> session.reads.acknowledgeOutcome(task));
  }

  public void forgetTask(TaskRecord task) {
    checkEnded(task, "cancel or kill it, and forget it when it has ended");
    monitor.runAndSignal(() -> session.reads.forgetTask(task));
  }
}
