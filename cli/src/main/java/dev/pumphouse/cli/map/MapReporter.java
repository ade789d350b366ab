package dev.pumphouse.cli.map;

import dev.pumphouse.cli.output.Terminal;
import dev.pumphouse.cli.output.TerminalText;
import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchCounts;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.EarlierFailure;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.common.util.Threads;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.TreeMap;

/** Prints each command's output without interleaving, and finally a summary of the failures. */
final class MapReporter {
  private static final int MAX_LISTED_FAILURES = 10_000;
  private static final int MAX_CHARACTERS = 1000;

  private final Terminal terminal;
  private final Batch<String, CommandResult> batch;
  private final boolean resumable;
  private final long startedAtMillis = Threads.getMonotonicMillis();

  /** One line for each failed input, by input index. */
  private final TreeMap<Long, String> failureLines = new TreeMap<>();

  MapReporter(Terminal terminal, Batch<String, CommandResult> batch, boolean resumable) {
    this.terminal = terminal;
    this.batch = batch;
    this.resumable = resumable;
  }

  /** Prints the outcome, and acknowledges it only if that succeeds. */
  void printOutcome(Outcome<String, CommandResult> outcome) {
    CommandResult result = outcome.resultOrNull();
    boolean cancelled = outcome.state() == TaskState.CANCELLED;
    String reason = cancelled ? "" : outcome.error().map(TaskError::toString).orElse("");
    // A cancelled command of a resumable batch runs again, and prints its whole output then.
    if (result != null && !(cancelled && resumable)) {
      terminal.write(/* stderr= */ false, result.stdoutBytes());
      terminal.write(/* stderr= */ true, result.stderrBytes());
      if (result.isTruncated()) {
        reason += (reason.isEmpty() ? "" : "; ") + "only the first 31 MiB of its output were kept";
      }
    }
    if (!reason.isEmpty()) {
      recordFailure(outcome.index(), outcome.input(), reason);
      batch.acknowledgeAsFailed(outcome, reason);
    } else if (resumable) {
      outcome.acknowledge();
    }
  }

  private void recordFailure(long index, String input, String reason) {
    if (failureLines.size() < MAX_LISTED_FAILURES) {
      failureLines.put(
          index,
          TerminalText.truncate(input, MAX_CHARACTERS)
              + ": "
              + TerminalText.truncate(reason, MAX_CHARACTERS));
    }
  }

  /**
   * Prints the summary, and returns whether every input completed with all its output. If so, and
   * no input came from an earlier run, prints only to a terminal: cron would mail the summary.
   */
  boolean printSummary(OptionalLong inputCount) {
    BatchCounts counts = batch.counts();
    for (EarlierFailure<String> earlier : batch.earlierFailures()) {
      recordFailure(earlier.index(), earlier.input(), "in an earlier run, " + earlier.error());
    }
    long unfinished = inputCount.orElse(counts.ended()) - counts.completed() - counts.failed();
    boolean stopped = unfinished > 0 || (batch.isStopped() && inputCount.isEmpty());
    boolean succeeded = counts.failed() == 0 && !stopped;
    if (succeeded && counts.skipped() == 0 && !terminal.isInteractive()) {
      return true;
    }
    StringJoiner totals = new StringJoiner(", ").add(counts.completed() + " completed");
    if (counts.failed() > 0) {
      totals.add(counts.failed() + " failed");
    }
    if (stopped) {
      totals.add((inputCount.isEmpty() ? "the rest" : Long.toString(unfinished)) + " not done");
    }
    terminal.printDiagnostic(
        totals
            + " in "
            + Durations.format(Threads.getMonotonicMillis() - startedAtMillis)
            + (counts.skipped() == 0 ? "" : " (" + counts.skipped() + " from earlier runs)"));
    failureLines
        .values()
        .forEach(line -> terminal.printError("  " + TerminalText.escapeLine(line)));
    if (failureLines.size() == MAX_LISTED_FAILURES) {
      terminal.printError("  (the list ends at " + MAX_LISTED_FAILURES + " inputs)");
    }
    if (resumable && stopped) {
      terminal.printDiagnostic("the same command resumes it");
    }
    if (resumable && counts.failed() > 0) {
      terminal.printDiagnostic("--rerun-failures runs the failed inputs again");
    }
    return succeeded;
  }
}
