package dev.pumphouse.client.internal.futures;

import dev.pumphouse.client.TaskFailedException;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.tasks.TaskController;
import dev.pumphouse.proto.StopSpec;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The future of an executor's task, which behaves as a {@code FutureTask} does. */
public final class ExecutorFuture<V extends @Nullable Object> extends TaskFuture<V> {
  public final TaskRecord task;

  private final Object code;
  private final @Nullable Supplier<V> fixedResult;
  private final boolean reportsFailure;
  private final Consumer<ExecutorFuture<?>> onTaskEnded;

  /**
   * @param code the {@code Callable} or {@code Runnable} that was submitted
   * @param fixedResult for a {@code Runnable}, the future's value
   * @param reportsFailure whether a failure goes to the uncaught exception handler
   */
  public ExecutorFuture(
      TaskController controller,
      TaskRecord task,
      Object code,
      @Nullable Supplier<V> fixedResult,
      boolean reportsFailure,
      Consumer<ExecutorFuture<?>> onTaskEnded) {
    super(controller, task);
    this.task = task;
    this.code = code;
    this.fixedResult = fixedResult;
    this.reportsFailure = reportsFailure;
    this.onTaskEnded = onTaskEnded;
  }

  /** The submitted work, for the caller of {@code shutdownNow} to run. */
  public Runnable toRunnable() {
    return fixedResult == null ? new FutureTask<>((Callable<?>) code) : (Runnable) code;
  }

  @Override
  public void completeFromTask() {
    try {
      super.completeFromTask();
    } finally {
      onTaskEnded.accept(this);
    }
  }

  @Override
  void completeWithResult(V result) {
    if (fixedResult == null) {
      complete(result);
    } else {
      controller.reader().acknowledgeUnused(task);
      complete(fixedResult.get());
    }
  }

  @Override
  void completeWithFailure(Throwable failure) {
    if (task.getState() == TaskState.CANCELLED) {
      controller.reader().acknowledgeUnused(task);
      markCancelled();
      return;
    }
    Throwable cause =
        failure instanceof TaskFailedException && failure.getCause() != null
            ? failure.getCause()
            : failure;
    if (completeExceptionally(protectFromUnwrapping(cause)) && reportsFailure) {
      controller.reader().acknowledgeUnused(task);
      Thread thread = Thread.currentThread();
      try {
        thread.getUncaughtExceptionHandler().uncaughtException(thread, cause);
      } catch (RuntimeException ignored) {
        // The JVM also ignores what an uncaught exception handler throws.
      }
    }
  }

  /**
   * A {@code CompletableFuture} would interpret these two types as a cancellation and a wrapper.
   */
  private static Throwable protectFromUnwrapping(Throwable failure) {
    return failure instanceof CancellationException || failure instanceof CompletionException
        ? new CompletionException(failure)
        : failure;
  }

  /** When this returns true, a task that had not started never will. */
  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    boolean cancelled = requestCancel(mayInterruptIfRunning);
    if (cancelled) {
      controller.awaitDequeued(List.of(task));
    }
    return cancelled;
  }

  /** Like {@link #cancel}, but does not wait for the cluster. */
  public boolean requestCancel(boolean kill) {
    if (task.isDone() && !isDone()) {
      completeFromTask();
    }
    if (isDone()) {
      return false;
    }
    boolean cancelled = markCancelled();
    if (cancelled) {
      controller.requestStop(task, StopSpec.newBuilder().setKill(kill).build());
    }
    return cancelled;
  }
}
