package dev.pumphouse.cli.demo;

import dev.pumphouse.cli.output.BatchProgressBar;
import dev.pumphouse.cli.output.Terminal;
import dev.pumphouse.cli.support.ShutdownSignal;
import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskOptions;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Counts primes in a batch that also has one task that hangs and one that crashes. Call {@link
 * #runBatch} on the thread that opened the session, where handlers run.
 */
final class BatchDemo {
  private static final int RANGE_COUNT = 200;
  private static final int RANGE_WIDTH = 50_000;
  private static final int MAX_WORKERS = 8;
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  /** Needs no lock: handlers run one at a time, on the session's thread. */
  private int lastNumber;

  /** Returns a builder for the session that this demo needs. */
  static PumphouseBuilder newSessionBuilder() throws URISyntaxException {
    Path ownJar =
        Path.of(BatchDemo.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    // The task that hangs holds a worker, but no core.
    int workers = Math.min(MAX_WORKERS, Runtime.getRuntime().availableProcessors() + 1);
    return Pumphouse.builder()
        .classPath(List.of(ownJar))
        .inheritJvmOptions(false)
        .maxWorkers(workers)
        .maxTasksPerWorker(1000);
  }

  /**
   * Runs one batch, which {@code shutdownSignal} cancels, and prints its summary. Returns whether
   * only the two injected failures occurred.
   */
  @SuppressWarnings("try") // The progress bar updates until it is closed.
  boolean runBatch(Pumphouse house, Terminal terminal, ShutdownSignal shutdownSignal) {
    house.publish(PrimeCount.WIDTH_KEY, RANGE_WIDTH);
    house.registerHandler(PrimeCount.NEXT_NUMBER_HANDLER, () -> ++lastNumber);
    terminal.print(
        String.format(
            Locale.ROOT,
            """
            Counting the primes below %,d in %d tasks, on an embedded cluster.
            Each reads its range's width from the blackboard, and gets a sequence number
            from a handler. Two more tasks fail on purpose: one hangs, one crashes its JVM.
            """,
            RANGE_COUNT * RANGE_WIDTH,
            RANGE_COUNT));
    BatchDemoSummary summary = new BatchDemoSummary();
    try (Batch<Integer, PrimeCount.Result> batch = startBatch(house);
        BatchProgressBar bar =
            BatchProgressBar.showIfInteractive(terminal, batch, () -> batch.counts().size())) {
      shutdownSignal.onSignal(() -> batch.cancel(Duration.ZERO));
      batch.forEach(summary::addOutcome);
    }
    terminal.print(summary);
    return summary.hasOnlyInjectedFailures(RANGE_COUNT);
  }

  private static Batch<Integer, PrimeCount.Result> startBatch(Pumphouse house) {
    List<Integer> inputs = new ArrayList<>(IntStream.range(0, RANGE_COUNT).boxed().toList());
    inputs.add(RANGE_COUNT / 20, PrimeCount.HANG);
    inputs.add(RANGE_COUNT / 3, PrimeCount.CRASH);
    TaskOptions taskOptions = TaskOptions.defaults().name("count primes").timeout(TIMEOUT);
    return house.map(inputs, new PrimeCount(), BatchOptions.defaults().tasks(taskOptions));
  }
}
