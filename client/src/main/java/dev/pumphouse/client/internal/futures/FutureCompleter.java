package dev.pumphouse.client.internal.futures;

import dev.pumphouse.client.core.tasks.OutcomeFuture;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.tasks.TaskController;
import dev.pumphouse.common.util.Threads;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Completes tasks' futures, on dedicated threads, since dependent stages are the application's
 * code. A stage may block, so one more thread is added whenever the queue stalls.
 */
public final class FutureCompleter {
  private static final int BASE_THREAD_COUNT = 2;
  private static final int DOWNLOAD_THREAD_COUNT = 2;
  private static final long KEEP_ALIVE_SECONDS = 60;

  private final ThreadPoolExecutor completionPool =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          KEEP_ALIVE_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          Threads.createFactory("futures"));

  /**
   * A download blocks during an outage, which in {@link #completionPool} would count as a stall.
   */
  private final ThreadPoolExecutor downloadPool =
      new ThreadPoolExecutor(
          DOWNLOAD_THREAD_COUNT,
          DOWNLOAD_THREAD_COUNT,
          KEEP_ALIVE_SECONDS,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Threads.createFactory("downloads"));

  private final TaskController controller;

  /** The futures' tasks are unread, so the limit on pending tasks bounds this queue. */
  private final Queue<OutcomeFuture> queue = new ConcurrentLinkedQueue<>();

  // Guarded by the session's lock.
  private int threadCount;
  private int downloadCount;
  private @Nullable OutcomeFuture firstAtLastTick;

  public FutureCompleter(TaskController controller) {
    this.controller = controller;
    downloadPool.allowCoreThreadTimeOut(true);
  }

  /** Returns the task's future, which is created on first use. */
  public <R extends @Nullable Object> CompletableFuture<R> getFuture(TaskRecord task) {
    return getFuture(task, () -> new TaskFuture<R>(controller, task));
  }

  @SuppressWarnings("unchecked") // The caller's handle has the task's result type.
  <R extends @Nullable Object> CompletableFuture<R> getFuture(
      TaskRecord task, Supplier<TaskFuture<R>> factory) {
    OutcomeFuture future =
        controller
            .monitor()
            .callLocked(
                () -> {
                  if (task.future == null) {
                    task.future = factory.get();
                  }
                  return task.future;
                });
    if (task.isDone() || controller.monitor().hasEnded()) {
      future.completeFromTask();
    }
    return (TaskFuture<R>) future;
  }

  /** Requires the lock. Whether no future is about to read a result. */
  public boolean isIdle() {
    return threadCount == 0 && downloadCount == 0;
  }

  /** Requires the lock. */
  public boolean hasQueuedFutures() {
    return !queue.isEmpty() || downloadCount > 0;
  }

  /** Ends each thread as soon as it is idle. A later future still gets a thread. */
  public void releaseThreads() {
    completionPool.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
    downloadPool.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
  }

  /** Queues the task's future, if it has one, for the next {@link #dispatchQueued}. */
  public void enqueueFuture(TaskRecord task) {
    OutcomeFuture future = task.future;
    if (future == null) {
      return;
    }
    if (task.isDone() && task.getResult().spilled) {
      downloadCount++;
      downloadPool.execute(() -> downloadResult(task, future));
    } else {
      queue.add(future);
    }
  }

  private void downloadResult(TaskRecord task, OutcomeFuture future) {
    try {
      if (!future.isDone()) {
        controller.decoder().decodeValue(task);
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      // Completing the future repeats the download, and reports its failure.
    } finally {
      controller
          .monitor()
          .runLocked(
              () -> {
                downloadCount--;
                queue.add(future);
                dispatchQueued();
              });
    }
  }

  /** Requires the lock. Called after each frame. */
  public void dispatchQueued() {
    if (threadCount < BASE_THREAD_COUNT && !queue.isEmpty()) {
      addThread();
    }
  }

  /** Requires the lock. */
  public void addThreadIfStalled() {
    OutcomeFuture first = queue.peek();
    if (first != null && first.equals(firstAtLastTick)) {
      addThread();
    }
    firstAtLastTick = first;
  }

  private void addThread() {
    threadCount++;
    completionPool.execute(this::completeQueuedFutures);
  }

  private void completeQueuedFutures() {
    try {
      for (OutcomeFuture future = queue.poll(); future != null; future = queue.poll()) {
        future.completeFromTask();
      }
    } finally {
      controller.monitor().runLocked(this::removeThread);
    }
  }

  private void removeThread() {
    threadCount--;
    dispatchQueued();
    if (isIdle() && !controller.session().submits.hasCapacity()) {
      controller.monitor().pump.signalWaiters();
    }
  }
}
