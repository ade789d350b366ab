package dev.pumphouse.coordinator.core.state;

import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.State;

/** Counts tasks by their visible state. */
public final class TaskStateCounts {
  private final long[] counts = new long[State.STATE_LOST_VALUE + 1];

  void add(State state, long amount) {
    counts[state.getNumber()] += amount;
  }

  /** Moves one task from the completed count to the failed count. */
  void reclassifyAsFailed() {
    add(State.STATE_COMPLETED, -1);
    add(State.STATE_FAILED, 1);
  }

  /** A running task counts as queued here. */
  public long getLiveCount() {
    return counts[State.STATE_QUEUED_VALUE];
  }

  public Counts.Builder toCounts() {
    return Counts.newBuilder()
        .setQueued(counts[State.STATE_QUEUED_VALUE])
        .setCompleted(counts[State.STATE_COMPLETED_VALUE])
        .setFailed(counts[State.STATE_FAILED_VALUE])
        .setCancelled(counts[State.STATE_CANCELLED_VALUE])
        .setKilled(counts[State.STATE_KILLED_VALUE])
        .setTimedOut(counts[State.STATE_TIMED_OUT_VALUE])
        .setLost(counts[State.STATE_LOST_VALUE]);
  }

  void restore(Counts stored) {
    counts[State.STATE_QUEUED_VALUE] = stored.getQueued();
    counts[State.STATE_COMPLETED_VALUE] = stored.getCompleted();
    counts[State.STATE_FAILED_VALUE] = stored.getFailed();
    counts[State.STATE_CANCELLED_VALUE] = stored.getCancelled();
    counts[State.STATE_KILLED_VALUE] = stored.getKilled();
    counts[State.STATE_TIMED_OUT_VALUE] = stored.getTimedOut();
    counts[State.STATE_LOST_VALUE] = stored.getLost();
  }
}
