package dev.pumphouse.client.internal.telemetry;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pumphouse.common.util.Threads;
import java.time.Duration;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Calls the application's appenders and span processors in order, on a thread that they may block.
 * When it is full it drops log events first, and logs how many exports it dropped.
 */
final class ExportQueue {
  private static final Logger LOG = LoggerFactory.getLogger(ExportQueue.class);
  private static final long MAX_BYTES_FOR_LOGS = 16 << 20;
  private static final long MAX_BYTES_FOR_SPANS = 32 << 20;
  private static final int OVERHEAD_BYTES = 200;
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

  private final AtomicLong queuedBytes = new AtomicLong();
  private final AtomicLong droppedCount = new AtomicLong();
  private final ThreadPoolExecutor executor =
      new ThreadPoolExecutor(
          1,
          1,
          10,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Threads.createFactory("telemetry"),
          new ThreadPoolExecutor.DiscardPolicy());

  ExportQueue() {
    executor.allowCoreThreadTimeOut(true);
  }

  void addLogExport(long bytes, Runnable export) {
    addExport(bytes + OVERHEAD_BYTES, MAX_BYTES_FOR_LOGS, export);
  }

  void addSpanExport(long bytes, Runnable export) {
    addExport(bytes + OVERHEAD_BYTES, MAX_BYTES_FOR_SPANS, export);
  }

  private void addExport(long bytes, long maxBytes, Runnable export) {
    if (queuedBytes.get() > maxBytes) {
      droppedCount.incrementAndGet();
      return;
    }
    queuedBytes.addAndGet(bytes);
    executor.execute(() -> runExport(bytes, export));
  }

  private void runExport(long bytes, Runnable export) {
    try {
      export.run();
    } catch (RuntimeException e) {
      LOG.warn("Cannot export a task's log event or span", e);
    } finally {
      // Waiting until the queue has drained gives one warning for each overload.
      if (queuedBytes.addAndGet(-bytes) < MAX_BYTES_FOR_LOGS / 2 && droppedCount.get() > 0) {
        LOG.warn(
            "Dropped {} log events or spans of tasks, since the application's appenders or span"
                + " processors fell behind",
            droppedCount.getAndSet(0));
      }
    }
  }

  /** Waits for the queued exports, for a limited time. */
  void close() {
    executor.shutdown();
    var unused = Uninterruptibles.awaitTerminationUninterruptibly(executor, CLOSE_TIMEOUT);
  }
}
