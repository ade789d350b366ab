package dev.pumphouse.cli.demo;

import dev.pumphouse.cli.support.ShutdownSignal;
import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.common.util.Threads;
import java.io.IOException;
import java.net.URISyntaxException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Keeps an embedded cluster active with batches, failures and schedules, for a dashboard to show.
 */
final class DashboardDemo {
  private static final int SLOTS = 7;

  private final Set<Batch<?, ?>> runningBatches = ConcurrentHashMap.newKeySet();
  private final ShutdownSignal shutdownSignal = ShutdownSignal.installHandler();

  /** Returns a builder for the session that this demo needs. */
  static PumphouseBuilder newSessionBuilder() throws URISyntaxException {
    return BatchDemo.newSessionBuilder()
        .maxWorkers(SLOTS)
        .harmlessExceptions(IllegalArgumentException.class, IOException.class);
  }

  /** Returns after SIGINT or SIGTERM, which cancels the running batches. */
  void run(Pumphouse house) throws InterruptedException {
    shutdownSignal.onSignal(() -> runningBatches.forEach(batch -> batch.cancel(Duration.ZERO)));
    house
        .schedules()
        .add(Schedule.every("heartbeat", Duration.ofSeconds(10)).command(Command.of("date")));
    house
        .schedules()
        .add(
            Schedule.cron("nightly-report", "30 2 * * *", ZoneId.systemDefault())
                .command(Command.of("echo", "nothing to report")));
    Retry retry =
        Retry.attempts(3)
            .backoff(Duration.ofMillis(500), Duration.ofSeconds(2))
            .on(TaskError.Kind.EXCEPTION);
    List<Thread> threads =
        List.of(
            startBatchLoop(
                house,
                SimulatedWorkload.SYNC,
                45,
                createTaskOptions("sync accounts", 1).retry(retry)),
            startBatchLoop(
                house,
                SimulatedWorkload.RENDER,
                150,
                createTaskOptions("render invoices", 2).timeout(Duration.ofSeconds(4))),
            startBatchLoop(
                house, SimulatedWorkload.RESIZE, 240, createTaskOptions("resize photos", 3)));
    for (Thread thread : threads) {
      thread.join();
    }
  }

  /**
   * Limits a batch to {@code slots}, so that the batches run concurrently and leave a slot for the
   * schedules.
   */
  private static TaskOptions createTaskOptions(String name, int slots) {
    return TaskOptions.defaults().name(name).exclusive(name, slots);
  }

  private Thread startBatchLoop(
      Pumphouse house, SimulatedWorkload workload, int size, TaskOptions taskOptions) {
    List<Integer> inputs = IntStream.range(0, size).boxed().toList();
    return Threads.start(
        "dashboard-demo",
        () -> {
          while (!shutdownSignal.isReceived()) {
            try (Batch<Integer, Integer> batch =
                house.map(inputs, workload, BatchOptions.defaults().tasks(taskOptions))) {
              runningBatches.add(batch);
              if (!shutdownSignal.isReceived()) {
                batch.forEach(outcome -> {});
              }
              runningBatches.remove(batch);
            }
          }
        });
  }
}
