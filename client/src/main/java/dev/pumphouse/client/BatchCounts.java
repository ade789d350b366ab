package dev.pumphouse.client;

import java.util.OptionalLong;

/**
 * A snapshot of a batch's counters. In a resumed batch they include the earlier runs' inputs that
 * this run has reached.
 *
 * @param size how many inputs there are, once that is known
 * @param pending inputs whose tasks have not ended
 * @param failed inputs that ended in any state but COMPLETED and CANCELLED
 * @param skipped of those that have ended, the ones that an earlier run finished
 */
public record BatchCounts(
    OptionalLong size, long pending, long completed, long failed, long cancelled, long skipped) {
  public long ended() {
    return completed + failed + cancelled;
  }

  /** From 0 to 100; 0 while the size is unknown. */
  public int percent() {
    return size.isEmpty()
        ? 0
        : size.getAsLong() == 0 ? 100 : (int) Math.min(100, 100 * ended() / size.getAsLong());
  }
}
