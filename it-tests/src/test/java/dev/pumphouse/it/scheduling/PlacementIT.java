package dev.pumphouse.it.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.Task;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two agents of one slot each, shared by two sessions. */
class PlacementIT {
  @TempDir static Path clusterDirectory;
  private static RealCluster cluster;

  @TempDir Path directory;
  private Pumphouse firstSession;
  private Pumphouse secondSession;

  @BeforeAll
  static void startCluster() {
    cluster = new RealCluster(clusterDirectory);
    cluster.startAgent("left", 1, "--label", "side=left");
    cluster.startAgent("right", 1, "--label", "side=right");
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  @BeforeEach
  void connect() {
    firstSession = cluster.connect(ClusterMode.builder());
    secondSession = cluster.connect(ClusterMode.builder());
  }

  @AfterEach
  void disconnect() {
    firstSession.close();
    secondSession.close();
  }

  private static TaskOptions requireSide(String side) {
    return TaskOptions.defaults().requireLabel("side", side);
  }

  private Command createShellCommand(String script) {
    return Command.shell(script).directory(directory);
  }

  private void occupySlotUntilLatchOpens(String side) {
    firstSession.runCommand(
        createShellCommand("touch busy; until [ -e latch ]; do sleep 0.05; done"),
        requireSide(side));
    Wait.until("the slot to be busy", () -> Files.exists(directory.resolve("busy")));
  }

  private void openLatch() throws IOException {
    Files.createFile(directory.resolve("latch"));
  }

  @Test
  void taskRunsOnlyOnAnAgentWithItsLabelsAndOtherwiseStaysQueued() {
    TaskHandle<?> unplaceable = firstSession.runCommand(Command.of("true"), requireSide("middle"));
    Task<Long> getParentPid = runtime -> ProcessHandle.current().parent().orElseThrow().pid();

    assertThat(firstSession.submit(getParentPid, requireSide("right")).await())
        .isEqualTo(cluster.getAgents().get(1).getPid());
    assertThat(firstSession.submit(getParentPid, requireSide("left")).await())
        .isEqualTo(cluster.getAgents().get(0).getPid());
    assertThat(unplaceable.state()).isEqualTo(TaskState.QUEUED);
  }

  @Test
  void higherPriorityOfAnotherSessionStartsFirst() throws IOException {
    occupySlotUntilLatchOpens("left");
    firstSession.runCommand(
        createShellCommand("echo low >> order"), requireSide("left").priority(-1));
    firstSession
        .runCommand(createShellCommand("echo usual >> order"), requireSide("left"))
        .awaitAccepted();
    secondSession
        .runCommand(createShellCommand("echo high >> order"), requireSide("left").priority(1))
        .awaitAccepted();

    openLatch();
    firstSession.awaitAll();

    assertThat(Files.readAllLines(directory.resolve("order")))
        .containsExactly("high", "usual", "low");
  }

  @Test
  void smallJobDoesNotWaitForALargeOneToEnd() {
    List<TaskHandle<CommandResult>> largeJob =
        IntStream.range(0, 5000).mapToObj(i -> firstSession.runCommand("sleep", "0.2")).toList();
    TaskHandle<?> last = largeJob.get(largeJob.size() - 1).awaitAccepted();

    assertThat(secondSession.runCommand("echo", "small").await().stdout()).isEqualTo("small\n");
    assertThat(last.state()).isEqualTo(TaskState.QUEUED);
  }

  @Test
  void exclusionKeyHoldsAcrossAgentsAndSessions() {
    Command exclusiveCommand = createShellCommand("mkdir held && sleep 0.05 && rmdir held");
    List<TaskHandle<CommandResult>> tasks = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      tasks.add(firstSession.runCommand(exclusiveCommand, requireSide("left").exclusive("ledger")));
      tasks.add(
          secondSession.runCommand(exclusiveCommand, requireSide("right").exclusive("ledger")));
    }

    firstSession.awaitAll();
    secondSession.awaitAll();

    assertThat(tasks).extracting(TaskHandle::state).containsOnly(TaskState.COMPLETED);
  }

  @Test
  void invalidLabelsAndLimitsAreRejectedImmediately() {
    assertThatThrownBy(() -> requireSide("far left"))
        .hasMessageContaining("the label's value \"far left\"");
    assertThatThrownBy(() -> TaskOptions.defaults().exclusive("ledger", 0))
        .hasMessageContaining("at least 1");
  }
}
