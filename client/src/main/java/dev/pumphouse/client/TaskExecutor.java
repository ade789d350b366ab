package dev.pumphouse.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskSettings;
import dev.pumphouse.client.internal.ArgumentChecks;
import dev.pumphouse.client.internal.futures.ExecutorFuture;
import dev.pumphouse.client.internal.futures.TaskFuture;
import dev.pumphouse.client.internal.pump.Pump;
import dev.pumphouse.client.internal.tasks.Submitter;
import dev.pumphouse.client.internal.tasks.TaskController;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.worker.function.FunctionEncoder.FunctionKind;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An {@link ExecutorService} whose tasks run in worker processes. The overloads make lambdas
 * serialisable, so keep this type, or {@code var}, for the variable. Through the plain interface
 * the executor accepts only work that is {@link Serializable} already.
 */
public final class TaskExecutor implements ExecutorService {
  @FunctionalInterface
  public interface SerializableCallable<V extends @Nullable Object>
      extends Callable<V>, Serializable {}

  @FunctionalInterface
  public interface SerializableRunnable extends Runnable, Serializable {}

  private final TaskController controller;
  private final Submitter submitter;

  // Guarded by the session's lock. Termination promises that both task and future have ended.
  private final Set<ExecutorFuture<?>> liveFutures = new LinkedHashSet<>();
  private boolean shutDown;

  TaskExecutor(TaskController controller, Submitter submitter) {
    this.controller = controller;
    this.submitter = submitter;
  }

  public <V extends @Nullable Object> CompletableFuture<V> submit(SerializableCallable<V> task) {
    return submit((Callable<V>) task);
  }

  public CompletableFuture<?> submit(SerializableRunnable task) {
    return submit((Runnable) task);
  }

  public <V extends @Nullable Object> CompletableFuture<V> submit(
      SerializableRunnable task, V result) {
    return submit((Runnable) task, result);
  }

  public void execute(SerializableRunnable task) {
    execute((Runnable) task);
  }

  @Override
  public <V extends @Nullable Object> CompletableFuture<V> submit(Callable<V> task) {
    return startCallable(task);
  }

  @Override
  public CompletableFuture<?> submit(Runnable task) {
    return submitWithNullResult(task, /* reportsFailure= */ false);
  }

  @Override
  public <V extends @Nullable Object> CompletableFuture<V> submit(Runnable task, V result) {
    return this.<V>startTask(task, () -> result, /* reportsFailure= */ false);
  }

  /** A failure goes to the default uncaught exception handler, or else to standard error. */
  @Override
  public void execute(Runnable task) {
    var unused = submitWithNullResult(task, /* reportsFailure= */ true);
  }

  private CompletableFuture<?> submitWithNullResult(Runnable task, boolean reportsFailure) {
    Supplier<@Nullable Object> nullResult = () -> null;
    return this.<@Nullable Object>startTask(task, nullResult, reportsFailure);
  }

  @Override
  public <V extends @Nullable Object> List<Future<V>> invokeAll(
      Collection<? extends Callable<V>> tasks) throws InterruptedException {
    return invokeAll(tasks, Long.MAX_VALUE, NANOSECONDS);
  }

  @Override
  public <V extends @Nullable Object> V invokeAny(Collection<? extends Callable<V>> tasks)
      throws InterruptedException, ExecutionException {
    try {
      return invokeAny(tasks, Long.MAX_VALUE, NANOSECONDS);
    } catch (TimeoutException e) {
      throw new ExecutionException(e);
    }
  }

  private <V extends @Nullable Object> ExecutorFuture<V> startCallable(Callable<V> task) {
    return this.<V>startTask(task, null, /* reportsFailure= */ false);
  }

  /** {@code fixedResult} is null for a {@code Callable}. */
  private <V extends @Nullable Object> ExecutorFuture<V> startTask(
      Object code, @Nullable Supplier<V> fixedResult, boolean reportsFailure) {
    if (!(requireNonNull(code) instanceof Serializable)) {
      throw new RejectedExecutionException(
          code.getClass().getName()
              + " is not Serializable, so it cannot go to another process. Pass the lambda straight"
              + " to a variable of type TaskExecutor (not ExecutorService), declare it as a"
              + " TaskExecutor.SerializableCallable, or implement Serializable");
    }
    try {
      EncodedTask encoded =
          EncodedTask.ofJava(
              code,
              fixedResult == null ? FunctionKind.CALLABLE : FunctionKind.RUNNABLE,
              controller.decoder().types());
      TaskSettings settings = submitter.contextAdder().apply(TaskSettings.DEFAULTS);
      return controller
          .monitor()
          .callLocked(
              () -> {
                if (!shutDown) {
                  submitter.awaitCapacity();
                }
                if (shutDown) {
                  throw new RejectedExecutionException("the executor has been shut down");
                }
                TaskRecord task = controller.session().submits.submitTask(encoded, settings, null);
                ExecutorFuture<V> future =
                    new ExecutorFuture<>(
                        controller, task, code, fixedResult, reportsFailure, this::removeFuture);
                task.future = future;
                liveFutures.add(future);
                return future;
              });
    } catch (IllegalArgumentException | PumphouseException e) {
      throw new RejectedExecutionException(e.getMessage(), e);
    }
  }

  private void removeFuture(ExecutorFuture<?> future) {
    controller
        .monitor()
        .runLocked(
            () -> {
              if (liveFutures.remove(future) && shutDown && liveFutures.isEmpty()) {
                controller.monitor().pump.signalWaiters();
              }
            });
  }

  @Override
  public <V extends @Nullable Object> List<Future<V>> invokeAll(
      Collection<? extends Callable<V>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException {
    long startNanos = System.nanoTime();
    long timeoutNanos = Math.max(0, unit.toNanos(timeout));
    List<ExecutorFuture<V>> futures = new ArrayList<>();
    try {
      for (Callable<V> task : List.copyOf(tasks)) {
        futures.add(startCallable(task));
      }
      CompletableFuture<?> all =
          CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
      controller.monitor().signalWhenDone(all);
      controller
          .monitor()
          .awaitConditionOrEnd(all::isDone, getRemainingNanos(timeoutNanos, startNanos));
      return new ArrayList<>(futures);
    } finally {
      killAll(futures);
    }
  }

  private static long getRemainingNanos(long timeoutNanos, long startNanos) {
    return timeoutNanos == Pump.NO_TIMEOUT
        ? Pump.NO_TIMEOUT
        : Math.max(0, timeoutNanos - (System.nanoTime() - startNanos));
  }

  private void killAll(List<? extends ExecutorFuture<?>> futures) {
    List<TaskRecord> killed = new ArrayList<>();
    for (ExecutorFuture<?> future : futures) {
      if (future.requestCancel(/* kill= */ true)) {
        killed.add(future.task);
      }
    }
    controller.awaitDequeued(killed);
  }

  @Override
  public <V extends @Nullable Object> V invokeAny(
      Collection<? extends Callable<V>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    ArgumentChecks.checkAtLeast("the number of tasks", tasks.size(), 1);
    long startNanos = System.nanoTime();
    long timeoutNanos = Math.max(0, unit.toNanos(timeout));
    CompletableFuture<V> first = new TaskFuture<>(controller, null);
    AtomicInteger remainingCount = new AtomicInteger(tasks.size());
    List<ExecutorFuture<V>> futures = new ArrayList<>();
    try {
      for (Callable<V> task : List.copyOf(tasks)) {
        ExecutorFuture<V> future = startCallable(task);
        futures.add(future);
        var unused =
            future.handle(
                (value, failure) ->
                    failure == null
                        ? first.complete(value)
                        : remainingCount.decrementAndGet() == 0
                            && first.completeExceptionally(
                                failure instanceof CancellationException
                                    ? new CompletionException(failure)
                                    : failure));
      }
      return first.get(getRemainingNanos(timeoutNanos, startNanos), NANOSECONDS);
    } finally {
      killAll(futures);
    }
  }

  @Override
  public void shutdown() {
    controller.monitor().runAndSignal(() -> shutDown = true);
  }

  /**
   * Kills the executor's running tasks, and returns those that the cluster has confirmed never
   * started, in the order of their submits. The futures of both are cancelled.
   */
  @Override
  public List<Runnable> shutdownNow() {
    shutdown();
    List<ExecutorFuture<?>> futures =
        controller.monitor().callLocked(() -> List.copyOf(liveFutures));
    List<ExecutorFuture<?>> pending = futures.stream().filter(future -> !future.isDone()).toList();
    // The client's QUEUED state lags the cluster, and a kill would not tell whether a task had run.
    StopSpec unlessStarted = StopSpec.newBuilder().setUnlessStarted(true).build();
    controller
        .monitor()
        .runLocked(
            () -> pending.forEach(future -> controller.requestStop(future.task, unlessStarted)));
    controller.awaitDequeued(pending.stream().map(future -> future.task).toList());
    List<Runnable> unstarted =
        controller
            .monitor()
            .callLocked(
                () ->
                    pending.stream()
                        .filter(future -> hasNeverStarted(future.task))
                        .map(ExecutorFuture::toRunnable)
                        .toList());
    for (ExecutorFuture<?> future : futures) {
      if (!future.requestCancel(/* kill= */ true)) {
        // The task still runs if its future was cancelled with cancel(false).
        controller.killTask(future.task);
      }
    }
    return new ArrayList<>(unstarted);
  }

  private static boolean hasNeverStarted(TaskRecord task) {
    return task.getState() == TaskState.CANCELLED
        && task.getAttempt() == 0
        && task.getRetryCount() == 0;
  }

  @Override
  public boolean isShutdown() {
    return controller.monitor().callLocked(() -> shutDown || controller.monitor().hasEnded());
  }

  @Override
  public boolean isTerminated() {
    return controller
        .monitor()
        .callLocked(() -> controller.monitor().hasEnded() || (shutDown && liveFutures.isEmpty()));
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    controller
        .monitor()
        .awaitConditionOrEnd(
            () -> shutDown && liveFutures.isEmpty(), Math.max(0, unit.toNanos(timeout)));
    return isTerminated();
  }
}
