package dev.pumphouse.agent.core;

/** Limits the rate of an attempt's log lines, and counts those that are dropped. */
final class LogBudget {
  private static final long BURST_BYTES = 8 << 20;
  private static final long BYTES_PER_MILLI = 256;
  private static final int LINE_OVERHEAD_BYTES = 32;

  /** Whether the lines repeat output that the client receives as chunks. */
  final boolean streamed;

  long droppedLineCount;

  private long budgetBytes = BURST_BYTES;
  private long refilledAtMillis;
  private boolean exhausted;

  LogBudget(boolean streamed) {
    this.streamed = streamed;
  }

  /** A token bucket: a log may burst, and then continue at a constant rate. */
  boolean tryAcquire(int charCount, long now) {
    budgetBytes = Math.min(BURST_BYTES, budgetBytes + (now - refilledAtMillis) * BYTES_PER_MILLI);
    refilledAtMillis = now;
    // Once exhausted, refill for a second, so that markers do not outnumber lines.
    exhausted =
        budgetBytes < (exhausted ? 1000 * BYTES_PER_MILLI : charCount + LINE_OVERHEAD_BYTES);
    budgetBytes -= exhausted ? 0 : charCount + LINE_OVERHEAD_BYTES;
    return !exhausted;
  }
}
