package dev.pumphouse.client;

import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.futures.FutureCompleter;
import dev.pumphouse.client.internal.tasks.TaskController;
import dev.pumphouse.proto.StopSpec;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A task, as its client sees it. Thread-safe. The state is a local copy, which follows the cluster
 * with no pumping. A handle keeps its result for as long as the handle is referenced.
 */
public final class TaskHandle<R extends @Nullable Object> {
  final TaskRecord task;
  final TaskController controller;
  private final FutureCompleter futures;

  TaskHandle(TaskRecord task, TaskController controller, FutureCompleter futures) {
    this.task = task;
    this.controller = controller;
    this.futures = futures;
  }

  /** The id that the command line and {@link Pumphouse#find} use for the task. */
  public String id() {
    return controller.decoder().formatTaskId(task);
  }

  public String name() {
    return task.name;
  }

  /**
   * A result that cannot be decoded makes the state {@code FAILED}. So the first call after the
   * task has completed decodes the result, and fetches it if only the coordinator has it.
   */
  public TaskState state() {
    return controller.decoder().resolveState(task);
  }

  public boolean isDone() {
    return task.isDone();
  }

  /** Whether the coordinator has stored the task, so that no crash can lose it. */
  public boolean isAccepted() {
    return controller.isAccepted(task);
  }

  /** Waits until {@link #isAccepted}. */
  public TaskHandle<R> awaitAccepted() {
    controller.monitor().awaitCondition(this::isAccepted);
    return this;
  }

  /** The last attempt that was seen to start, from 1; or 0. A very short one is not seen. */
  public int attempt() {
    return task.getAttempt();
  }

  /** The last percentage that the task reported, or 0. */
  public int progress() {
    return task.progress.getPercent();
  }

  public String progressMessage() {
    return task.progress.getMessage();
  }

  /**
   * Returns the result, and marks the outcome as read. A cancelled task that returned a value has
   * that partial result, and a command that ran has its result however it ended.
   *
   * @throws TaskFailedException if the task did not complete, and has no such result
   * @throws IllegalStateException if the task has not ended
   */
  public R result() {
    return castResult(controller.readResult(task));
  }

  /** Like {@link #result}, but returns {@code fallback} for a task that ended with no result. */
  public R resultOrElse(R fallback) {
    return castResult(controller.readResultOrElse(task, fallback));
  }

  /** Like {@link #result}, but returns null for a task that ended with no result. */
  public @Nullable R resultOrNull() {
    return castResult(controller.readResultOrElse(task, null));
  }

  /** Why the task did not complete; empty while it is live, and if it completed. */
  public Optional<TaskError> error() {
    return controller.decoder().findError(task);
  }

  /**
   * Waits for the task, pumping if this is the pump's thread, and returns its result.
   *
   * @throws TaskFailedException unless the task completed
   */
  public R await() {
    return castResult(controller.awaitResult(task));
  }

  /**
   * Like {@link #await()}, but throws after {@code maxWait}. The task then continues. If the task
   * is cancelled or killed after that, its outcome counts as read, and this handle still gets it.
   */
  public R await(Duration maxWait) throws TimeoutException {
    return castResult(controller.awaitResult(task, maxWait));
  }

  /** Like {@link #await()}, but an interrupt also kills the task. */
  public R awaitOrKill() {
    try {
      return await();
    } finally {
      controller.killIfAwaitAborted(task);
    }
  }

  /**
   * Like {@link #await(Duration)}, but kills the task if the wait times out or is interrupted. It
   * does not wait for the kill, and the task's outcome then counts as read.
   */
  public R awaitOrKill(Duration maxWait) throws TimeoutException {
    try {
      return await(maxWait);
    } finally {
      controller.killIfAwaitAborted(task);
    }
  }

  /**
   * A future of the result of {@link #await}. The future completes with no pumping, on a thread of
   * the library's that may be blocked. Its {@code get} and {@code join}, and those of its dependent
   * stages, pump like {@code await}. Cancelling it cancels the task; with {@code true}, kills it.
   */
  public CompletableFuture<R> future() {
    return futures.getFuture(task);
  }

  /**
   * A task that has not started never will. A running one is asked to stop: Java code through
   * {@code isCancelled()}; a command by SIGTERM, then SIGKILL after its grace period.
   */
  public void cancel() {
    controller.stopByHandle(task, StopSpec.getDefaultInstance());
  }

  /** Like {@link #cancel()}, but a task that is still running after {@code grace} is killed. */
  public void cancel(Duration grace) {
    controller.stopByHandle(task, TaskController.createGracefulStop(grace));
  }

  /** Ends the task's process, and all that it has started. */
  public void kill() {
    controller.killTask(task);
  }

  /**
   * Declares that the application has finished with this outcome, so that a named session does not
   * deliver it again. Marks the outcome as read, and does not wait for the coordinator.
   *
   * @throws IllegalStateException if the task has not ended
   */
  public void acknowledge() {
    controller.acknowledgeOutcome(task);
  }

  /**
   * Removes the task from the registry, here and on the coordinator.
   *
   * @throws IllegalStateException if the task has not ended
   */
  public void forget() {
    controller.forgetTask(task);
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // R is the result type of the task's own code.
  private R castResult(@Nullable Object value) {
    return (R) value;
  }

  @Override
  public String toString() {
    return controller.decoder().describeTask(task);
  }
}
