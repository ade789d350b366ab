package dev.pumphouse.it.containers;

import static dev.pumphouse.it.containers.ContainerCluster.HOSTS;
import static dev.pumphouse.it.containers.ContainerCluster.requireHost;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tasks on hosts that share no file system, and the image that the hosts run. */
@ContainerTest
class MultiHostIT {
  @RegisterExtension
  static final ContainerCluster CLUSTER = new ContainerCluster(Duration.ofSeconds(30));

  @Test
  void batchRunsOnEveryAgentWithCodeThatOnlyTheClientHas() {
    try (Pumphouse house = CLUSTER.connect(Pumphouse.builder().maxTasksPerWorker(100))) {
      BatchBarrier barrier = new BatchBarrier(house, 0);
      Batch<Integer, AttemptRecord> batch =
          house.map(
              listIntegers(60),
              ContainerTasks.useJarOutsideImage(),
              BatchOptions.defaults().pullInBackground());
      barrier.awaitAllSlotsBlocked(HOSTS);
      barrier.open();

      List<AttemptRecord> results = batch.results();
      assertThat(results).map(AttemptRecord::input).isEqualTo(listIntegers(60));
      assertThat(results).map(AttemptRecord::host).hasSameElementsAs(HOSTS);
    }
  }

  @Test
  void tasksOnAllHostsGetDistinctNumbersFromOneHandler() {
    try (Pumphouse house = CLUSTER.connect()) {
      int[] unsynchronisedCounter = {0};
      Set<Thread> handlerThreads = ConcurrentHashMap.newKeySet();
      house.registerHandler(
          "nextNumber",
          () -> {
            handlerThreads.add(Thread.currentThread());
            return unsynchronisedCounter[0]++;
          });
      BatchBarrier barrier = new BatchBarrier(house, 0);
      Batch<Integer, Integer> batch =
          house.map(
              listIntegers(400),
              ContainerTasks.requestNextNumber(),
              BatchOptions.defaults().pullInBackground());
      barrier.awaitAllSlotsBlocked(HOSTS);
      barrier.open();

      assertThat(batch.results()).containsExactlyInAnyOrderElementsOf(listIntegers(400));
      assertThat(handlerThreads).containsExactly(Thread.currentThread());
    }
  }

  @Test
  void everyHostReadsTheBlackboardAndItsChanges() {
    try (Pumphouse house = CLUSTER.connect()) {
      for (int rate : List.of(21, 42)) {
        house.publish("rate", rate);
        for (String host : HOSTS) {
          TaskHandle<String> read =
              house.submit(ContainerTasks.readHostAndValue("rate"), requireHost(host));

          assertThat(read.await()).isEqualTo(host + " " + rate);
        }
      }
    }
  }

  @Test
  void workersAreReusedUpToTheirLimit() {
    try (Pumphouse house = CLUSTER.connect(ClusterMode.builder().maxTasksPerWorker(5))) {
      Map<String, Long> tasksByWorker =
          house.map(listIntegers(90), ContainerTasks.recordAttempt()).results().stream()
              .collect(groupingBy(AttemptRecord::getWorkerId, counting()));

      assertThat(Collections.max(tasksByWorker.values())).isEqualTo(5);
    }
  }

  @Test
  void byDefaultEachTaskHasANewWorker() {
    try (Pumphouse house = CLUSTER.connect(ClusterMode.builder())) {
      assertThat(house.map(listIntegers(18), ContainerTasks.recordAttempt()).results())
          .map(AttemptRecord::getWorkerId)
          .doesNotHaveDuplicates();
    }
  }

  @Test
  void agentThatJoinsLateGetsTheCodeTheBlackboardAndTasks() {
    try (Pumphouse house = CLUSTER.connect()) {
      BatchBarrier barrier = new BatchBarrier(house, 10);
      Batch<Integer, AttemptRecord> batch = barrier.startBatch(listIntegers(60), Retry.NEVER);
      barrier.awaitAllSlotsBlocked(HOSTS);

      CLUSTER.addAgent("late", container -> {});
      List<AttemptRecord> lateAttempts = barrier.awaitAllSlotsBlocked(List.of("late"));
      barrier.open();

      assertThat(batch.results()).containsAll(lateAttempts);
      assertThat(barrier.getStartedAttempts())
          .map(AttemptRecord::input)
          .containsExactlyInAnyOrderElementsOf(listIntegers(60));
    }
  }

  @Test
  void imageRunsScriptsAsAUserWhoCannotChangeTheInstallation() {
    try (Pumphouse house = CLUSTER.connect()) {
      String script =
          """
          return System.getProperty("user.name") + " " + new java.io.File("/opt/pumphouse/lib").canWrite();
          """;

      assertThat(house.runScript(script, "who").await()).isEqualTo("pumphouse false");
    }
  }

  @Test
  void imageReapsOrphanProcesses() {
    try (Pumphouse house = CLUSTER.connect()) {
      CommandResult result =
          house
              .runCommand(
                  Command.shell("sleep 600 >/dev/null 2>&1 & echo $!"), requireHost("agent1"))
              .await();
      long orphanPid = Long.parseLong(result.stdout().strip());

      Wait.until(
          "the orphan to be reaped", () -> !CLUSTER.getAgent("agent1").hasProcess(orphanPid));
    }
  }

  private static String getQuarantineReason(Node agent) {
    return CLUSTER.findAgentInfo(agent).orElseThrow().getQuarantineReason();
  }

  @Test
  void fullDiskOnOneAgentOfThreeSpendsNoAttempt() throws IOException, InterruptedException {
    CLUSTER.getAgent("agent3").sendSignal("TERM");
    assertThat(CLUSTER.getAgent("agent3").awaitExitCode()).isZero();
    Node fullAgent =
        CLUSTER.addAgent(
            "full",
            container ->
                container.withTmpFs(
                    Map.of("/var/lib/pumphouse", "size=200m,uid=10001,gid=10001,mode=700")));

    try (Pumphouse house = CLUSTER.connect()) {
      // An agent that has just started may still delete temporary files, and so regain some space.
      Wait.until(
          "the agent with the full disk to be quarantined",
          () -> {
            assertThat(fullAgent.exec("sh", "-c", "cat /dev/zero >>filler").getStderr())
                .contains("No space left on device");
            List<AttemptRecord> results =
                house.map(listIntegers(1000), ContainerTasks.recordAttempt()).results();
            assertThat(results).map(AttemptRecord::input).isEqualTo(listIntegers(1000));
            assertThat(results).map(AttemptRecord::attempt).containsOnly(1);
            return !getQuarantineReason(fullAgent).isEmpty();
          });
      assertThat(getQuarantineReason(fullAgent)).contains("No space left on device");

      assertThat(fullAgent.exec("rm", "filler").getExitCode()).isZero();
      assertThat(house.submit(ContainerTasks.allocateMebibytes(1), requireHost("full")).await())
          .isEqualTo(1);
    }
  }

  @Test
  void drainedAgentGivesItsContainerNoReasonToRestart() throws IOException, InterruptedException {
    Node agent = CLUSTER.getAgent("agent3");

    assertThat(
            CLUSTER
                .getCoordinator()
                .exec("pumphouse", "drain", "--until-gone", "--ticket", "client.ticket", "agent3")
                .getExitCode())
        .isZero();

    Wait.until(
        "the agent to stay drained",
        () -> agent.exec("pumphouse", "health").getStdout().contains("is drained"));
    assertThat(CLUSTER.findAgentInfo(agent)).isEmpty();
    agent.sendSignal("TERM");
    assertThat(agent.awaitExitCode()).isZero();
  }
}
