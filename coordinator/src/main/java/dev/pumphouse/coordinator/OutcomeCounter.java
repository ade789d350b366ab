package dev.pumphouse.coordinator;

import dev.pumphouse.proto.Counts;
import java.util.function.ToLongFunction;

/**
 * Counts the tasks that have ended while this process led. The store's totals would make a
 * Prometheus counter jump at each restart or takeover, and fall when a result is reclassified.
 */
final class OutcomeCounter {
  private Counts storedTotals = Counts.getDefaultInstance();
  private volatile Counts counts = Counts.getDefaultInstance();

  /** {@code recoveredTotals} are the store's totals before the term's first commit. */
  synchronized void beginTerm(Counts recoveredTotals) {
    storedTotals = recoveredTotals;
  }

  /** Adds the growth of the store's totals, which are now {@code totals}. */
  synchronized void recordCommit(Counts totals) {
    counts =
        Counts.newBuilder()
            .setCompleted(addGrowth(Counts::getCompleted, totals))
            .setFailed(addGrowth(Counts::getFailed, totals))
            .setCancelled(addGrowth(Counts::getCancelled, totals))
            .setKilled(addGrowth(Counts::getKilled, totals))
            .setTimedOut(addGrowth(Counts::getTimedOut, totals))
            .setLost(addGrowth(Counts::getLost, totals))
            .build();
    storedTotals = totals;
  }

  private long addGrowth(ToLongFunction<Counts> field, Counts totals) {
    return field.applyAsLong(counts)
        + Math.max(0, field.applyAsLong(totals) - field.applyAsLong(storedTotals));
  }

  Counts getCounts() {
    return counts;
  }
}
