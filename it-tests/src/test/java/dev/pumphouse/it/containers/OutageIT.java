package dev.pumphouse.it.containers;

import static dev.pumphouse.it.containers.ContainerCluster.HOSTS;
import static dev.pumphouse.it.containers.ContainerCluster.requireHost;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Wait;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Outages that are shorter than the lease. Without retries, every task still runs exactly once. */
@ContainerTest
class OutageIT {
  @RegisterExtension
  static final ContainerCluster CLUSTER = new ContainerCluster(Duration.ofSeconds(30));

  private static final List<Integer> INPUTS = listIntegers(100);

  @Test
  void runningTasksSurviveAKilledCoordinator() {
    try (Pumphouse house = CLUSTER.connect()) {
      BatchBarrier barrier = new BatchBarrier(house, 20);
      Batch<Integer, AttemptRecord> batch = barrier.startBatch(INPUTS, Retry.NEVER);
      List<AttemptRecord> running = barrier.awaitAllSlotsBlocked(HOSTS);

      CLUSTER.getCoordinator().kill();
      barrier.open();
      CLUSTER.getCoordinator().restart();

      assertThat(batch.results()).containsAll(running);
      assertEachRanOnce(barrier);
    }
  }

  @Test
  void brieflyPartitionedAgentKeepsItsTasks() {
    try (Pumphouse house = CLUSTER.connect()) {
      BatchBarrier barrier = new BatchBarrier(house, 20);
      Batch<Integer, AttemptRecord> batch = barrier.startBatch(INPUTS, Retry.NEVER);
      List<AttemptRecord> running = barrier.awaitAllSlotsBlocked(HOSTS);
      List<AttemptRecord> partitionedAttempts = barrier.listBlockedAttempts("agent2");

      CLUSTER.getAgent("agent2").disconnect();
      barrier.advanceRound();
      barrier.awaitAllSlotsBlocked(List.of("agent1", "agent3"));
      assertThat(barrier.getFinishedAttempts()).doesNotContainAnyElementsOf(partitionedAttempts);
      CLUSTER.getAgent("agent2").reconnect();
      barrier.open();

      assertThat(batch.results()).containsAll(running);
      assertEachRanOnce(barrier);
    }
  }

  @Test
  void rollingRestartLosesAndRepeatsNoTask() {
    try (Pumphouse house = CLUSTER.connect()) {
      BatchBarrier barrier = new BatchBarrier(house, 20);
      Batch<Integer, AttemptRecord> batch = barrier.startBatch(INPUTS, Retry.NEVER);
      barrier.awaitAllSlotsBlocked(HOSTS);

      CLUSTER.getCoordinator().sendSignal("TERM");
      assertThat(CLUSTER.getCoordinator().awaitExitCode()).isZero();
      CLUSTER.getCoordinator().restart();
      for (Node agent : CLUSTER.getAgents()) {
        agent.sendSignal("TERM");
        Wait.until(
            agent + " to drain", () -> CLUSTER.findAgentInfo(agent).orElseThrow().getDraining());
        barrier.advanceRound();
        Wait.until(
            agent + " to leave",
            () -> {
              house.pump();
              return CLUSTER.findAgentInfo(agent).isEmpty();
            });
        assertThat(agent.awaitExitCode()).isZero();
        agent.restart();
        barrier.awaitAllSlotsBlocked(HOSTS);
      }
      barrier.open();

      assertThat(batch.results()).map(AttemptRecord::input).isEqualTo(INPUTS);
      assertEachRanOnce(barrier);
    }
  }

  @Test
  void taskThatExhaustsItsContainersMemoryFailsWithoutAffectingTheAgent() {
    long memoryLimitBytes = 320L << 20;
    Node smallAgent =
        CLUSTER.addAgent(
            "small",
            container ->
                container.withCreateContainerCmdModifier(
                    create ->
                        create
                            .getHostConfig()
                            .withMemory(memoryLimitBytes)
                            .withMemorySwap(memoryLimitBytes)));
    String agentId = CLUSTER.findAgentInfo(smallAgent).orElseThrow().getId();
    try (Pumphouse house =
        CLUSTER.connect(ClusterMode.builder().workerJvmOptions("-Xms2g", "-Xmx2g"))) {
      TaskHandle<Integer> oversizedTask =
          house.submit(ContainerTasks.allocateMebibytes(1000), requireHost("small"));
      house.awaitAll(oversizedTask);

      assertThat(oversizedTask.state()).isEqualTo(TaskState.FAILED);
      assertThat(oversizedTask.error().orElseThrow().toString()).contains("SIGKILL", "memory");
      assertThat(house.submit(ContainerTasks.allocateMebibytes(1), requireHost("small")).await())
          .isEqualTo(1);
      assertThat(CLUSTER.findAgentInfo(smallAgent).orElseThrow().getId()).isEqualTo(agentId);
    }
  }

  private static void assertEachRanOnce(BatchBarrier barrier) {
    assertThat(barrier.getStartedAttempts())
        .map(AttemptRecord::input)
        .containsExactlyInAnyOrderElementsOf(INPUTS);
    assertThat(barrier.getFinishedAttempts())
        .containsExactlyInAnyOrderElementsOf(barrier.getStartedAttempts());
  }
}
