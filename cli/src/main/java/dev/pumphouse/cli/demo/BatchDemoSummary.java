package dev.pumphouse.cli.demo;

import dev.pumphouse.cli.output.Table;
import dev.pumphouse.cli.output.TerminalText;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.common.util.Threads;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.TreeMap;

/** Aggregates the outcomes of {@link BatchDemo}'s tasks. */
final class BatchDemoSummary {
  private final long startedAtMillis = Threads.getMonotonicMillis();
  private final Set<Integer> sequenceNumbers = new HashSet<>();
  private final Set<Long> workerPids = new HashSet<>();
  private final TreeMap<Long, Outcome<Integer, PrimeCount.Result>> failures = new TreeMap<>();
  private int completedCount;
  private int stoppedCount;
  private long primeCount;

  void addOutcome(Outcome<Integer, PrimeCount.Result> outcome) {
    switch (outcome.state()) {
      case COMPLETED -> {
        completedCount++;
        primeCount += outcome.result().primes();
        sequenceNumbers.add(outcome.result().number());
        workerPids.add(outcome.result().pid());
      }
      case CANCELLED, KILLED -> stoppedCount++;
      default -> failures.put(outcome.index(), outcome);
    }
  }

  boolean hasOnlyInjectedFailures(int expectedCompletedCount) {
    return completedCount == expectedCompletedCount
        && sequenceNumbers.size() == completedCount
        && failures.size() == 2;
  }

  @Override
  public String toString() {
    Table table = new Table();
    table.addRow(
        completedCount + " completed",
        String.format(
            Locale.ROOT,
            "%,d primes, and %d different sequence numbers",
            primeCount,
            sequenceNumbers.size()));
    for (Outcome<Integer, PrimeCount.Result> failure : failures.values()) {
      table.addRow(
          "1 " + TerminalText.toLowerCaseWords(failure.state().name()),
          describeInput(failure.input()) + ": " + failure.error().orElseThrow().message());
    }
    if (stoppedCount > 0) {
      table.addRow(stoppedCount + " stopped", "on request");
    }
    return table
        + "\n\nIt took "
        + Durations.format(Threads.getMonotonicMillis() - startedAtMillis)
        + ", in "
        + TerminalText.formatCount(workerPids.size(), "worker JVM")
        + "."
        + (stoppedCount == 0 && failures.size() == 2
            ? " Neither failure affected the other tasks."
            : "");
  }

  private static String describeInput(int input) {
    return switch (input) {
      case PrimeCount.HANG -> "the hang";
      case PrimeCount.CRASH -> "the crash";
      default -> "range " + input;
    };
  }
}
