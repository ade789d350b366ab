package dev.pumphouse.bench.trials;

import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.SchedulePass;
import dev.pumphouse.client.TaskState;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Measures the delay from due time to dispatch, for the runs of a thousand schedules. */
public final class ScheduleTrial {
  private static final int SCHEDULE_COUNT = 1000;
  private static final Duration PERIOD = Duration.ofSeconds(10);
  private static final int ROUNDS = 3;

  /**
   * A run is dispatched only when a slot is free, and runs fall due in bursts, as their schedules
   * were added.
   */
  private static final int SLOTS = 256;

  private ScheduleTrial() {}

  public static void run() throws IOException, InterruptedException {
    try (Testbed testbed = new Testbed()) {
      testbed.startCoordinator(testbed.buildCoordinatorCommand());
      testbed.startAgent(SLOTS);
      try (Pumphouse house =
          Pumphouse.builder().classPath(List.of()).connect(testbed.getClientTicket())) {
        List<String> names =
            IntStream.range(0, SCHEDULE_COUNT).mapToObj(n -> "schedule-" + n).toList();
        names.forEach(
            name ->
                house.schedules().add(Schedule.every(name, PERIOD).command(Command.of("true"))));
        Thread.sleep(PERIOD.toMillis() * ROUNDS + 2000);
        List<SchedulePass> runs =
            names.stream().flatMap(name -> house.schedules().history(name).stream()).toList();
        Checks.checkState(
            runs.size() >= ROUNDS * SCHEDULE_COUNT
                && runs.stream()
                    .allMatch(run -> run.state().equals(Optional.of(TaskState.COMPLETED))),
            "not every schedule run completed");
        long[] delayMillis =
            runs.stream()
                .mapToLong(
                    run ->
                        Duration.between(run.dueAt(), run.dispatchedAt().orElseThrow()).toMillis())
                .toArray();
        System.out.printf(
            "schedules: %,d runs of %,d schedules; dispatch minus due time: p50 %d ms, p99 %d ms,"
                + " max %d ms%n",
            delayMillis.length,
            SCHEDULE_COUNT,
            Timing.getPercentile(Arrays.stream(delayMillis), 50),
            Timing.getPercentile(Arrays.stream(delayMillis), 99),
            Timing.getPercentile(Arrays.stream(delayMillis), 100));
      }
    }
  }
}
