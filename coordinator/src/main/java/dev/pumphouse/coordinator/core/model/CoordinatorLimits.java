package dev.pumphouse.coordinator.core.model;

/**
 * A coordinator's limits.
 *
 * @param leaseMillis how long a peer that sends nothing keeps its tasks or its session. With zero,
 *     a peer keeps them exactly as long as its stream is open.
 * @param memoryBytes the size of all that the coordinator holds, above which submits get
 *     backpressure. The other memory limits are shares of it.
 */
public record CoordinatorLimits(long leaseMillis, long memoryBytes) {
  public long getHeartbeatMillis() {
    return leaseMillis == 0 ? 1000 : Math.min(1000, leaseMillis / 12);
  }

  /**
   * Above this total, what backpressure cannot stop is spilled or omitted: results and failures.
   */
  public long getHardLimitBytes() {
    return memoryBytes + memoryBytes / 6;
  }

  /** A session whose live and unread tasks are below this size may always submit. */
  public long getSmallSessionBytes() {
    return Math.min(1 << 20, memoryBytes / 16);
  }

  public long getMaxUnreadValueBytes() {
    return memoryBytes / 4;
  }

  /** Limits the results in memory of tasks with an idempotency key, read or not. */
  public long getMaxKeyedValueBytes() {
    return memoryBytes / 8;
  }

  /** Limits one client's table of definitions. A table of one definition may be larger. */
  public long getMaxDefinitionTableBytes() {
    return memoryBytes / 32;
  }

  /** Limits the handler calls that await a reply, once memory is full. One call may be larger. */
  public long getMaxCallBytes() {
    return memoryBytes / 4;
  }

  public long getMaxEndedLogBytes() {
    return memoryBytes / 16;
  }

  public long getMaxLiveLogBytes() {
    return memoryBytes / 32;
  }

  public long getMaxProgressBytes() {
    return memoryBytes / 64;
  }

  /** Limits the records of the agents that have failed each task. */
  public long getMaxTaskFailureBytes() {
    return memoryBytes / 32;
  }

  /** Limits the records of the agents that are failing each definition. */
  public long getMaxDefinitionHealthBytes() {
    return memoryBytes / 64;
  }

  /** Limits the unsent messages that a reconnection discards, for clients and for agents each. */
  public long getMaxDiscardableBacklogBytes() {
    return memoryBytes / 16;
  }

  public long getMaxHistoryBytes() {
    return memoryBytes / 32;
  }

  /** Limits the retained idempotency keys, beside {@code fixedBytes} that cannot be evicted. */
  public long getMaxKeyBytes(long fixedBytes) {
    return Math.max(memoryBytes / 16, (memoryBytes - fixedBytes) / 4 * 3);
  }

  /** Returns how many tasks one transaction of a mass cancellation, cleanup or resend may take. */
  public int getMaxBulkTaskCount() {
    return (int) Math.max(2, Math.min(2000, memoryBytes >> 15));
  }
}
