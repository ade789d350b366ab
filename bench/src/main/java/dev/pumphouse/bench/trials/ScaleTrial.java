package dev.pumphouse.bench.trials;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pumphouse.bench.harness.Pipeline;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.SessionStatus;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.transport.TlsChannelFactory;
import dev.pumphouse.common.util.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;

/**
 * Measures a coordinator's CPU time per task with 500 agents, as the numbers of queued and
 * unplaceable tasks grow.
 */
public record ScaleTrial(Pumphouse house, ProcessHandle coordinator, Pipeline<Integer> pipeline) {
  private static final int AGENT_COUNT = 500;
  private static final int SLOTS_PER_AGENT = 20;
  private static final int MEASURED_TASKS = 30_000;
  private static final int LABEL_SETS = 5000;

  public static void run() throws IOException, InterruptedException {
    List<SimulatedAgent> agents = new CopyOnWriteArrayList<>();
    ScheduledExecutorService timer =
        Executors.newSingleThreadScheduledExecutor(Threads.createFactory("agents"));
    var unused =
        timer.scheduleWithFixedDelay(
            () -> agents.forEach(SimulatedAgent::tick), 0, 200, MILLISECONDS);
    try (Testbed testbed = new Testbed()) {
      Process coordinator = testbed.startCoordinator(testbed.buildCoordinatorCommand());
      ChannelFactory channelFactory =
          new TlsChannelFactory(Ticket.read(testbed.getAgentTicket()), List.of());
      IntStream.range(0, AGENT_COUNT)
          .forEach(
              n -> agents.add(new SimulatedAgent(channelFactory, "agent-" + n, SLOTS_PER_AGENT)));
      try (Pumphouse house =
          Pumphouse.builder().classPath(List.of()).connect(testbed.getClientTicket())) {
        Pipeline<Integer> pipeline =
            new Pipeline<>(/* window= */ 1, n -> house.submit(runtime -> n), Integer::equals);
        new ScaleTrial(house, coordinator.toHandle(), pipeline).runPhases();
      } finally {
        agents.forEach(SimulatedAgent::close);
      }
    } finally {
      timer.shutdownNow();
    }
  }

  private void runPhases() {
    measurePhase("warming up", 20_000);
    measurePhase("10,000 queued", 20_000);
    measurePhase("500,000 queued", 510_000);
    for (int n = 0; n < 500_000; n++) {
      house.execute(
          runtime -> {},
          TaskOptions.defaults()
              .requireLabel("absent", Integer.toString(n / (500_000 / LABEL_SETS))));
    }
    measurePhase("500,000 queued, and 500,000 that no agent can take", 510_000);
  }

  private void measurePhase(String title, int window) {
    pipeline.resizeWindow(window);
    Duration cpuBefore = coordinator.info().totalCpuDuration().orElseThrow();
    long nanos =
        Timing.measureNanos(() -> IntStream.range(0, MEASURED_TASKS).forEach(n -> pipeline.run()));
    long cpuMicros =
        coordinator.info().totalCpuDuration().orElseThrow().minus(cpuBefore).toNanos() / 1000;
    long busy = house.sessions().stream().mapToLong(SessionStatus::running).sum();
    System.out.printf(
        "scale, %s: %,d of %,d slots busy on %d agents; %,.0f tasks/s; %d µs of coordinator CPU a"
            + " task%n",
        title,
        busy,
        house.stats().slots(),
        AGENT_COUNT,
        MEASURED_TASKS / (nanos / 1e9),
        cpuMicros / MEASURED_TASKS);
  }
}
