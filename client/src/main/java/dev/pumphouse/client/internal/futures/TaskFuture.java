package dev.pumphouse.client.internal.futures;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pumphouse.client.core.tasks.OutcomeFuture;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.pump.Pump;
import dev.pumphouse.client.internal.tasks.TaskController;
import dev.pumphouse.proto.StopSpec;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A future that pumps while the pump's thread waits for it. Its dependent stages do too. */
public class TaskFuture<R extends @Nullable Object> extends CompletableFuture<R>
    implements OutcomeFuture {
  final TaskController controller;
  private final @Nullable TaskRecord task;

  /** In a named session, the task's own future, of which this is a dependent stage. */
  private @Nullable TaskFuture<?> root;

  /** In a named session, the stages that depend on this task's future, directly or not. */
  private final @Nullable Queue<TaskFuture<?>> stages;

  private volatile boolean signalsWhenDone;

  public TaskFuture(TaskController controller, @Nullable TaskRecord task) {
    this.controller = controller;
    this.task = task;
    this.stages =
        task != null && controller.session().core.isNamed() ? new ConcurrentLinkedQueue<>() : null;
  }

  @Override
  @SuppressWarnings({"unchecked", "NullAway"}) // R is the result type of the task.
  public void completeFromTask() {
    if (task == null) {
      return;
    }
    try {
      if (!task.isDone()) {
        throw controller.monitor().createClosedError();
      }
      if (isDone()) {
        // If the future was cancelled, nothing else reads the task.
        controller.reader().discardOutcome(task);
      } else {
        controller.decoder().decodeValue(task);
        controller.reader().readIntoFuture(task);
        completeWithResult((R) controller.decoder().decodeCompletedValue(task));
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      completeWithFailure(e);
    }
  }

  void completeWithResult(R result) {
    complete(result);
  }

  void completeWithFailure(Throwable failure) {
    completeExceptionally(failure);
  }

  /** Returns whether this call cancelled the future. Does not stop the task. */
  final boolean markCancelled() {
    return completeExceptionally(new CancellationException());
  }

  @Override
  public final boolean isConsumedByStages() {
    return stages != null
        && !stages.isEmpty()
        && stages.stream().allMatch(stage -> stage.isDone() && !stage.hasOwnFailure());
  }

  private boolean hasOwnFailure() {
    return root != null && isCompletedExceptionally() && !root.isCompletedExceptionally();
  }

  @Override
  public <U> CompletableFuture<U> newIncompleteFuture() {
    TaskFuture<U> stage = new TaskFuture<>(controller, null);
    TaskFuture<?> origin = root == null ? this : root;
    if (origin.stages != null) {
      stage.root = origin;
      origin.stages.add(stage);
    }
    return stage;
  }

  @Override
  public boolean cancel(boolean kill) {
    if (task != null && task.isDone()) {
      completeFromTask();
    }
    boolean cancelled = super.cancel(kill);
    if (cancelled && task != null) {
      controller.requestStop(task, StopSpec.newBuilder().setKill(kill).build());
    }
    return cancelled;
  }

  @Override
  public R get() throws InterruptedException, ExecutionException {
    pumpUntilDone(Pump.NO_TIMEOUT);
    return super.get();
  }

  @Override
  public R get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    long startNanos = System.nanoTime();
    long timeoutNanos = Math.max(0, unit.toNanos(timeout));
    pumpUntilDone(timeoutNanos);
    return super.get(Math.max(0, timeoutNanos - (System.nanoTime() - startNanos)), NANOSECONDS);
  }

  @Override
  public R join() {
    boolean interrupted = false;
    while (true) {
      try {
        pumpUntilDone(Pump.NO_TIMEOUT);
        break;
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return super.join();
  }

  private void pumpUntilDone(long timeoutNanos) throws InterruptedException {
    if (task != null && !task.isDone() && timeoutNanos == Pump.NO_TIMEOUT) {
      controller.monitor().checkWaitCanEnd(this::isResultAvailable);
    }
    if (!signalsWhenDone && !isResultAvailable()) {
      controller.monitor().signalWhenDone(this);
      signalsWhenDone = true;
    }
    controller.monitor().awaitConditionOrEnd(this::isResultAvailable, timeoutNanos);
    if (task != null && task.isDone() && !isDone()) {
      completeFromTask(); // The completing thread may lag, or be this thread.
    }
    claimOutcome();
  }

  @Override
  public R getNow(R valueIfAbsent) {
    claimOutcome();
    return super.getNow(valueIfAbsent);
  }

  private void claimOutcome() {
    TaskRecord source = root == null ? task : root.task;
    if (source != null && isDone() && !hasOwnFailure()) {
      controller.reader().claimFuture(source);
    }
  }

  private boolean isResultAvailable() {
    return isDone() || (task != null && task.isDone());
  }
}
