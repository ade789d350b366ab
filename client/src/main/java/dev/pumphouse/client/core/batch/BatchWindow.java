package dev.pumphouse.client.core.batch;

import java.util.function.LongSupplier;

/**
 * How far a batch reads ahead: about 250 ms of tasks, which keeps the slots busy during any round
 * trip, and never more than 16 MiB of inputs and results.
 */
final class BatchWindow {
  private static final long READ_AHEAD_NANOS = 250_000_000;
  private static final int MIN_LIVE_TASKS = 16;
  private static final int MAX_LIVE_TASKS = 32_768;
  private static final long MAX_BYTES = 16 << 20;

  private final LongSupplier nanoClock;
  private long targetLiveCount = MIN_LIVE_TASKS;
  private long periodStartNanos;
  private long endedCountInPeriod;
  private long meanTaskBytes = 1;
  private boolean filling = true;

  BatchWindow(LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
    this.periodStartNanos = nanoClock.getAsLong();
  }

  /** {@code taskBytes} is the size of the task's input and result. */
  void recordTaskEnded(long taskBytes) {
    if (++endedCountInPeriod >= targetLiveCount) {
      long nowNanos = nanoClock.getAsLong();
      long requiredCount =
          endedCountInPeriod * READ_AHEAD_NANOS / Math.max(1, nowNanos - periodStartNanos);
      targetLiveCount =
          Math.max(
              MIN_LIVE_TASKS,
              Math.min(MAX_LIVE_TASKS, Math.min(requiredCount, 4 * targetLiveCount)));
      periodStartNanos = nowNanos;
      endedCountInPeriod = 0;
    }
    meanTaskBytes =
        Math.max(
            1,
            taskBytes > meanTaskBytes
                ? (meanTaskBytes + taskBytes) / 2
                : (63 * meanTaskBytes + taskBytes) / 64);
  }

  /** {@code outstandingCount} counts the live tasks and the outcomes that have not been taken. */
  boolean hasCapacity(long liveCount, long outstandingCount, int slotCount) {
    long minCount = 2L * Math.max(1, slotCount);
    long maxLiveCount = Math.max(targetLiveCount, minCount);
    // The window fills in bursts: a frame and a commit for each input would cost more than its
    // task.
    filling = liveCount < maxLiveCount && (filling || liveCount <= maxLiveCount * 3 / 4);
    return filling
        && outstandingCount
            < Math.max(minCount, Math.min(2L * MAX_LIVE_TASKS, MAX_BYTES / meanTaskBytes));
  }
}
