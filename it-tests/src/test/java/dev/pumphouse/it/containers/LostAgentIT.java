package dev.pumphouse.it.containers;

import static dev.pumphouse.it.containers.ContainerCluster.HOSTS;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.model.HealthCheck;
import dev.pumphouse.client.Batch;
import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.SchedulePass;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An agent that is disconnected for longer than its lease. */
@ContainerTest
class LostAgentIT {
  @RegisterExtension
  static final ContainerCluster CLUSTER = new ContainerCluster(Duration.ofSeconds(6));

  private static final List<Integer> INPUTS = listIntegers(60);
  private static final Retry RETRY = Retry.attempts(5);

  /** Logs the uptime until the script is killed. All containers read the same kernel's uptime. */
  private static final String UPTIME_LOGGING_SCRIPT =
      """
      while read -r now _ </proc/uptime; do
        echo "$HOSTNAME/$$ ${now%.*}${now#*.}" >>/tmp/runs
        sleep 0.05
      done
      """;

  @Test
  void killedAgentsTasksAreRetriedOnOtherAgents() {
    try (Pumphouse house = CLUSTER.connect()) {
      BatchBarrier barrier = new BatchBarrier(house, 20);
      Batch<Integer, AttemptRecord> batch = barrier.startBatch(INPUTS, RETRY);
      barrier.awaitAllSlotsBlocked(HOSTS);
      List<AttemptRecord> killedAttempts = barrier.listBlockedAttempts("agent1");

      CLUSTER.getAgent("agent1").kill();
      barrier.open();

      List<AttemptRecord> results = batch.results();
      assertRetried(killedAttempts, results);
      assertThat(killedAttempts)
          .map(attempt -> results.get(attempt.input()).host())
          .doesNotContain("agent1");
    }
  }

  @Test
  void pausedAgentIsMarkedLostAndRunsTasksAgainAfterResuming() {
    Node pausedAgent = CLUSTER.getAgent("agent2");
    try (Pumphouse house = CLUSTER.connect()) {
      BatchBarrier barrier = new BatchBarrier(house, 20);
      Batch<Integer, AttemptRecord> batch = barrier.startBatch(INPUTS, RETRY);
      barrier.awaitAllSlotsBlocked(HOSTS);
      List<AttemptRecord> pausedAttempts = barrier.listBlockedAttempts("agent2");

      pausedAgent.pause();
      barrier.open();
      assertRetried(pausedAttempts, batch.results());
      pausedAgent.resume();

      awaitWorkersExited(pausedAttempts);
      assertThat(
              house
                  .submit(
                      ContainerTasks.awaitBarrier(-1),
                      ContainerCluster.requireHost("agent2").retry(RETRY))
                  .await()
                  .host())
          .isEqualTo("agent2");
      assertThat(barrier.getFinishedAttempts()).doesNotContainAnyElementsOf(pausedAttempts);
    }
  }

  @Test
  void partitionedAgentStopsItsTasksAndRejoinsTheSameBatch() {
    Node partitionedAgent = CLUSTER.getAgent("agent3");
    try (Pumphouse house = CLUSTER.connect()) {
      BatchBarrier barrier = new BatchBarrier(house, 20);
      Batch<Integer, AttemptRecord> batch = barrier.startBatch(INPUTS, RETRY);
      barrier.awaitAllSlotsBlocked(HOSTS);
      List<AttemptRecord> partitionedAttempts = barrier.listBlockedAttempts("agent3");

      partitionedAgent.disconnect();
      awaitWorkersExited(partitionedAttempts);
      Wait.until("the lease to expire", () -> CLUSTER.findAgentInfo(partitionedAgent).isEmpty());
      barrier.advanceRound();
      partitionedAgent.reconnect();
      List<AttemptRecord> laterAttempts = barrier.awaitAllSlotsBlocked(List.of("agent3"));
      barrier.open();

      List<AttemptRecord> results = batch.results();
      assertRetried(partitionedAttempts, results);
      assertThat(results).containsAll(laterAttempts);
      assertThat(barrier.getFinishedAttempts()).doesNotContainAnyElementsOf(partitionedAttempts);
    }
  }

  /** The deadline is an hour away, so only the lease can stop the first run in time. */
  @Test
  void triggeredRunWaitsUntilThePartitionedRunHasStopped() throws Exception {
    try (Pumphouse house = CLUSTER.connect();
        AutoCloseable unused = addEndlessSchedule(house, Duration.ofHours(1))) {
      house.schedules().trigger("endless");
      Wait.until("the first run", () -> readRunIntervals().size() == 1);

      CLUSTER.getAgent(parseHost(readRunIntervals().keySet().iterator().next())).disconnect();
      house.schedules().trigger("endless");

      Wait.until("the second run", () -> readRunIntervals().size() >= 2);
      assertThat(readRunIntervals().keySet().stream().map(LostAgentIT::parseHost).distinct())
          .hasSize(2);
      assertNoOverlap();
    }
  }

  @Test
  void dueRunsAreSkippedWhileARunIsPartitioned() throws Exception {
    try (Pumphouse house = CLUSTER.connect();
        AutoCloseable unused = addEndlessSchedule(house, Duration.ofSeconds(2))) {
      Wait.until("a run on a partitioned agent", LostAgentIT::partitionBusyAgent);
      Wait.until(
          "a lost run",
          () ->
              streamHistory(house)
                  .anyMatch(run -> run.state().equals(Optional.of(TaskState.LOST))));
      int previousRunCount = readRunIntervals().size();

      Wait.until("the next run", () -> readRunIntervals().size() > previousRunCount);
      assertThat(streamHistory(house))
          .map(SchedulePass::verdict)
          .contains(SchedulePass.Verdict.SKIPPED);
      assertNoOverlap();
    }
  }

  @Test
  void imageHealthCheckReflectsTheAgentsConnection() throws Exception {
    HealthCheck frequentCheck = new HealthCheck().withInterval(SECONDS.toNanos(1));
    Node agent =
        CLUSTER.addAgent(
            "watched",
            container ->
                container.withCreateContainerCmdModifier(
                    create -> create.withHealthcheck(frequentCheck)));
    Wait.until(
        "a healthy container", () -> agent.getState().getHealth().getStatus().equals("healthy"));

    agent.disconnect();

    Wait.until("a failed check", () -> agent.getState().getHealth().getFailingStreak() > 0);
    assertThat(CLUSTER.getCoordinator().exec("pumphouse", "health").getExitCode()).isZero();
    agent.reconnect();
    Wait.until("a check that passes", () -> agent.getState().getHealth().getFailingStreak() == 0);
  }

  private static AutoCloseable addEndlessSchedule(Pumphouse house, Duration period)
      throws Exception {
    for (Node agent : CLUSTER.getAgents()) {
      agent.exec("rm", "-f", "/tmp/runs");
    }
    house
        .schedules()
        .add(Schedule.every("endless", period).command(Command.shell(UPTIME_LOGGING_SCRIPT)));
    return () -> house.schedules().remove("endless");
  }

  private static Stream<SchedulePass> streamHistory(Pumphouse house) {
    return house.schedules().history("endless").stream();
  }

  /** Returns false, and leaves all agents connected, if the run ended before the partition. */
  private static boolean partitionBusyAgent() {
    for (Node agent : CLUSTER.getAgents()) {
      if (isBusy(agent)) {
        agent.disconnect();
        if (isBusy(agent)) {
          return true;
        }
        agent.reconnect();
      }
    }
    return false;
  }

  private static boolean isBusy(Node agent) {
    return CLUSTER.findAgentInfo(agent).filter(info -> info.getBusySlots() > 0).isPresent();
  }

  /** Returns the uptime interval that each run logged, keyed by HOST/PID. */
  private static Map<String, LongSummaryStatistics> readRunIntervals() throws Exception {
    List<String[]> samples = new ArrayList<>();
    for (Node agent : CLUSTER.getAgents()) {
      agent
          .exec("cat", "/tmp/runs")
          .getStdout()
          .lines()
          .forEach(line -> samples.add(line.split(" ", 2)));
    }
    return samples.stream()
        .collect(
            Collectors.groupingBy(
                sample -> sample[0],
                Collectors.summarizingLong(sample -> Long.parseLong(sample[1]))));
  }

  private static String parseHost(String run) {
    return run.substring(0, run.indexOf('/'));
  }

  private static void assertNoOverlap() throws Exception {
    assertThat(
            readRunIntervals().values().stream()
                .sorted(Comparator.comparingLong(LongSummaryStatistics::getMin))
                .flatMap(interval -> Stream.of(interval.getMin(), interval.getMax())))
        .as("the start and the end of each run")
        .isSorted();
  }

  private static void awaitWorkersExited(List<AttemptRecord> attempts) {
    for (AttemptRecord attempt : attempts) {
      Wait.until(
          "the worker of " + attempt + " to exit",
          () -> !CLUSTER.getAgent(attempt.host()).hasProcess(attempt.pid()));
    }
  }

  private static void assertRetried(List<AttemptRecord> lost, List<AttemptRecord> results) {
    assertThat(results).map(AttemptRecord::input).isEqualTo(INPUTS);
    assertThat(lost)
        .allMatch(attempt -> results.get(attempt.input()).attempt() > attempt.attempt());
  }
}
