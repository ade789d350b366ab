package dev.pumphouse.agent.host;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * The threads on which an agent does what may block. A task can exhaust the host's thread limit, so
 * two threads are started in advance: one for the disk, and one that never waits for the disk, and
 * so can always kill a process. After {@link #close}, actions are dropped: the reaper ends all
 * processes, and deletes all files.
 */
public final class BackgroundThreads implements AutoCloseable {
  private final ThreadPoolExecutor pool;
  private final ThreadPoolExecutor diskThread;
  private final ThreadPoolExecutor signalThread;

  BackgroundThreads(ThreadFactory factory) {
    pool =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            60,
            SECONDS,
            new SynchronousQueue<>(),
            factory,
            new ThreadPoolExecutor.DiscardPolicy());
    diskThread = startSingleThread(factory);
    signalThread = startSingleThread(factory);
  }

  private static ThreadPoolExecutor startSingleThread(ThreadFactory factory) {
    ThreadPoolExecutor executor =
        new ThreadPoolExecutor(
            1,
            1,
            0,
            SECONDS,
            new LinkedBlockingQueue<>(),
            factory,
            new ThreadPoolExecutor.DiscardPolicy());
    executor.prestartCoreThread();
    return executor;
  }

  /**
   * For an action that lasts as long as a process does.
   *
   * @throws OutOfMemoryError if no thread can be started
   */
  public void runOnOwnThread(Runnable action) {
    pool.execute(action);
  }

  /** For an action that uses the disk, and ends by itself. Never fails to start. */
  public void runFileAction(Runnable action) {
    runWithFallback(action, diskThread);
  }

  /** For a short action that does not use the disk, such as a kill. Never fails to start. */
  public void runUrgentAction(Runnable action) {
    runWithFallback(action, signalThread);
  }

  /** For the frequent, short reads of all workers, which share one thread. Never fails to start. */
  public void runPoll(Runnable action) {
    diskThread.execute(() -> runLoggingFailure(action));
  }

  private void runWithFallback(Runnable action, Executor fallback) {
    try {
      pool.execute(action);
    } catch (OutOfMemoryError threadLimit) {
      fallback.execute(() -> runLoggingFailure(action));
    }
  }

  /** An exception would end the thread, and it might be impossible to start another. */
  private static void runLoggingFailure(Runnable action) {
    try {
      action.run();
    } catch (RuntimeException | Error e) {
      LoggerFactory.getLogger(BackgroundThreads.class).error("A background action failed", e);
    }
  }

  @Override
  public void close() {
    Stream.of(pool, diskThread, signalThread).forEach(ThreadPoolExecutor::shutdownNow);
  }
}
