package dev.pumphouse.coordinator.core;

import static dev.pumphouse.coordinator.core.FakeClient.newOptions;
import static dev.pumphouse.coordinator.core.FakeClient.newRetryOptions;
import static dev.pumphouse.proto.StartFailure.START_FAILURE_HOST;
import static dev.pumphouse.proto.StartFailure.START_FAILURE_TASK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.State;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Placement among agents of which some cannot run some tasks, or any. */
class AgentHealthTest {
  private final Cluster cluster = new Cluster();
  private final FakeClient client = cluster.connectClient();

  private Counts getCounts() {
    return cluster.callAdminApi(AdminApi::getStatus).getCounts();
  }

  private List<AgentInfo> listAgents() {
    return cluster.callAdminApi(AdminApi::getStatus).getAgentsList();
  }

  private FakeAgent createAgent(String name, AgentSpec.Builder spec) {
    return new FakeAgent(cluster, spec.setId(name + "-id").setName(name).setSlots(1).build());
  }

  /** Applies {@code ending} until the agent is assigned no more, and returns the attempt count. */
  private static int endAllAttempts(FakeAgent agent, Consumer<String> ending) {
    int attemptCount = 0;
    for (; !agent.heldAttempts.isEmpty(); attemptCount++) {
      assertThat(attemptCount).as("attempts in a row").isLessThan(10_000);
      ending.accept(agent.listTaskNames().get(0));
    }
    return attemptCount;
  }

  @Test
  void hostFailureSpendsNoAttemptAndTheAgentReturnsWhenItRecovers() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitTasks("first", "second");

    agent.quarantineReason = "disk full";
    agent.failToStart("first", START_FAILURE_HOST);
    cluster.restartAfter(100);
    agent.connect();
    client.connect();
    cluster.advanceTime(5000);

    assertThat(agent.listTaskNames()).isEmpty();
    assertThat(listAgents()).map(AgentInfo::getQuarantineReason).containsExactly("disk full");
    assertThat(client.explainState("first"))
        .isEqualTo("no agent is connected and taking tasks; agent one is quarantined: disk full");

    agent.quarantineReason = "";
    cluster.advanceTime(100);
    assertThat(agent.findAttempt("first").assign().getAttempt()).isEqualTo(1);
  }

  @Test
  void taskThatBreaksItsHostEachTimeFails() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitTasks("task");

    assertThat(endAllAttempts(agent, name -> agent.failToStart(name, START_FAILURE_HOST)))
        .isEqualTo(5);
    assertThat(client.getState("task")).isEqualTo(State.STATE_FAILED);
  }

  @ParameterizedTest
  @CsvSource({"CAUSE_WORKER_START, 1", "CAUSE_INVALID, 5"})
  void agentThatCannotStartTheTasksIsSuspendedAndThenTriedAgain(
      Cause cause, int expectedFailureCount) {
    FakeAgent healthy = cluster.connectAgent("healthy", 1);
    FakeAgent broken = cluster.connectAgent("broken", 1);
    Consumer<String> failToStart = name -> broken.failToStart(name, START_FAILURE_TASK, cause);
    client.submitMany(newOptions(), "task", 1000);

    assertThat(endAllAttempts(broken, failToStart)).isEqualTo(expectedFailureCount);
    cluster.advanceTime(3100);
    assertThat(endAllAttempts(broken, failToStart)).isEqualTo(1);
    cluster.advanceTime(3100);
    assertThat(broken.listTaskNames()).isEmpty();
    cluster.advanceTime(2000);

    // Only the tasks that failed on it, and the healthy agent's running task, are left.
    assertThat(endAllAttempts(broken, broken::completeTask))
        .isGreaterThanOrEqualTo(1000 - expectedFailureCount - 2);
    endAllAttempts(healthy, healthy::completeTask);
    assertThat(getCounts().getCompleted()).isEqualTo(1000);
  }

  @Test
  void startFailureOnEveryAgentFailsTheQueueAndSparesOtherSessions() {
    FakeAgent one = cluster.connectAgent("one", 1);
    FakeAgent two = cluster.connectAgent("two", 1);
    client.submitMany(newOptions(), "task", 100);

    for (int round = 0; round < 3; round++) {
      endAllAttempts(one, name -> one.failToStart(name, START_FAILURE_TASK));
      endAllAttempts(two, name -> two.failToStart(name, START_FAILURE_TASK));
      cluster.advanceTime(1000);
    }

    assertThat(getCounts().getFailed()).isEqualTo(100);
    cluster.connectClient().submitMany(newOptions(), "other", 2);
    assertThat(List.of(one, two)).allMatch(agent -> agent.listTaskNames().equals(List.of("other")));
  }

  @Test
  void taskThatStartsNowhereTriesTenAgentsOnceEach() {
    List<FakeAgent> agents =
        IntStream.range(0, 30).mapToObj(index -> cluster.connectAgent("agent" + index, 1)).toList();
    client.submitTasks("task");

    List<FakeAgent> triedAgents = new ArrayList<>();
    while (client.getState("task") == State.STATE_RUNNING && triedAgents.size() < 100) {
      FakeAgent agent =
          agents.stream().filter(other -> !other.heldAttempts.isEmpty()).findAny().orElseThrow();
      triedAgents.add(agent);
      agent.failToStart("task", START_FAILURE_TASK);
    }

    assertThat(triedAgents).hasSize(10).doesNotHaveDuplicates();
    assertThat(client.getState("task")).isEqualTo(State.STATE_FAILED);
  }

  @Test
  void taskWaitsForADisconnectedAgentOnlyUntilItsLeaseExpires() {
    cluster.connectAgent("away", 1).disconnect();
    FakeAgent broken = cluster.connectAgent("broken", 1);
    client.submitTasks("task");

    broken.failToStart("task", START_FAILURE_TASK);
    assertThat(client.explainState("task"))
        .isEqualTo(
            "the agents that it waits for are disconnected; it avoids broken, where it or similar"
                + " tasks have failed");

    cluster.advanceTime(Cluster.LEASE_MILLIS + 2000);
    broken.failToStart("task", START_FAILURE_TASK);
    assertThat(client.getState("task")).isEqualTo(State.STATE_FAILED);
  }

  @Test
  void retryPrefersAnAgentThatHasNotFailedItAfterARestartToo() {
    FakeAgent one = cluster.connectAgent("one", 1);
    client.submitTasks(newRetryOptions(3, 100), "task");
    FakeAgent two = cluster.connectAgent("two", 1);

    one.failTask("task");
    cluster.compactJournal();
    cluster.restartAfter(1000);
    one.connect();
    two.connect();
    two.failTask("task");
    cluster.advanceTime(1000);

    assertThat(one.findAttempt("task").assign().getAttempt()).isEqualTo(3);
  }

  @Test
  void retryWaitsThirtySecondsForAnAgentThatAnotherSessionOccupies() {
    cluster.connectAgent("occupied", 1);
    cluster.connectClient().submitTasks("endless");
    FakeAgent idle = cluster.connectAgent("idle", 1);
    client.submitTasks(newRetryOptions(2, 0), "task");

    idle.failTask("task");
    cluster.advanceTime(29_000);
    assertThat(idle.listTaskNames()).isEmpty();
    cluster.advanceTime(2100);
    assertThat(idle.listTaskNames()).containsExactly("task");
  }

  @Test
  void agentThatFailsWhatOthersCompleteGetsNoMoreOfThatWork() {
    FakeAgent healthy = cluster.connectAgent("healthy", 1);
    FakeAgent broken = cluster.connectAgent("broken", 1);
    client.submitMany(newRetryOptions(2, 0), "task", 20);

    assertThat(endAllAttempts(broken, broken::failTask)).isEqualTo(19);
    cluster.advanceTime(60_000); // The healthy agent's task is slow.
    assertThat(broken.listTaskNames()).isEmpty();
    healthy.completeTask("task");
    healthy.completeTask("task");
    client.submitMany(newRetryOptions(2, 0), "task", 80);
    client.submitTasks("other work");

    assertThat(broken.listTaskNames()).containsExactly("other work");
    endAllAttempts(healthy, healthy::completeTask);
    assertThat(getCounts().getCompleted()).isEqualTo(100);
  }

  @Test
  void tasksThatFailEverywhereSuspendNoAgent() {
    FakeAgent one = cluster.connectAgent("one", 1);
    FakeAgent two = cluster.connectAgent("two", 1);
    client.submitMany(newRetryOptions(2, 0), "task", 20);

    for (int round = 0; round < 2; round++) {
      endAllAttempts(one, one::failTask);
      endAllAttempts(two, two::failTask);
    }

    assertThat(getCounts().getFailed()).isEqualTo(20);
    client.submitMany(newRetryOptions(2, 0), "task", 2);
    assertThat(List.of(one, two)).allMatch(agent -> agent.heldAttempts.size() == 1);
  }

  @Test
  void retriesOfTasksThatFailedTogetherAreSpread() {
    FakeAgent agent = cluster.connectAgent("one", 8);
    client.submitMany(newRetryOptions(2, 1000), "task", 8);
    assertThat(endAllAttempts(agent, agent::failTask)).isEqualTo(8);

    cluster.advanceTime(999);
    assertThat(agent.heldAttempts).isEmpty();
    for (int step = 0; step < 26; step++) {
      int earlierCount = agent.heldAttempts.size();
      cluster.advanceTime(20);
      assertThat(agent.heldAttempts).hasSizeLessThanOrEqualTo(earlierCount + 1);
    }
    assertThat(agent.heldAttempts).hasSize(8);
  }

  @ParameterizedTest
  @CsvSource({
    "-Dplain=true, 17, 25, or later",
    "--enable-preview, 25, 21, 'exactly, for --enable-preview'"
  })
  void javaTasksWaitForAJdkThatCanLoadThemAndCommandsDoNot(
      String jvmOption, int unsuitableVersion, int suitableVersion, String expectedQualifier) {
    FakeAgent unsuitable =
        createAgent("unsuitable", AgentSpec.newBuilder().setJavaVersion(unsuitableVersion));
    unsuitable.connect();
    FakeClient java21 = new FakeClient(cluster, "java 21", "");
    java21.getProfileBuilder().setJavaVersion(21).addJvmOptions(jvmOption);
    java21.connect();

    java21.submitTasks("lambda");
    java21.submitInput(
        java21.addDefinition(Definition.newBuilder().setKind(Kind.KIND_COMMAND)), 0, "command");
    assertThat(unsuitable.listTaskNames()).containsExactly("command");
    assertThat(java21.explainState("lambda"))
        .isEqualTo(
            "its classes need Java 21 "
                + expectedQualifier
                + ", which no agent that could run it has");

    FakeAgent suitable =
        createAgent("suitable", AgentSpec.newBuilder().setJavaVersion(suitableVersion));
    suitable.connect();
    assertThat(suitable.listTaskNames()).containsExactly("lambda");
  }

  @ParameterizedTest
  @CsvSource({"original directory, copied directory", "'', ''"})
  void cloneThatReconnectsFirstDoesNotReplaceTheOriginal(
      String originalIdentity, String cloneIdentity) {
    FakeAgent original =
        createAgent("original", AgentSpec.newBuilder().setDirectoryIdentity(originalIdentity));
    original.connect();
    client.submitTasks(newRetryOptions(2, 0), "task");
    FakeAgent clone =
        createAgent("clone", AgentSpec.newBuilder().setDirectoryIdentity(cloneIdentity));
    clone.replacedAgentId = original.spec.getId();
    clone.connect();

    cluster.restartAfter(100);
    clone.connect();
    original.connect();

    assertThat(clone.listTaskNames()).isEmpty();
    original.completeTask("task");
    assertThat(client.getState("task")).isEqualTo(State.STATE_COMPLETED);
  }

  @ParameterizedTest
  @CsvSource({"original directory, 1", "copied directory, 2"})
  void newAgentReplacesADisconnectedOneOnlyOnTheSameDirectory(
      String identity, int expectedAgentCount) {
    FakeAgent original =
        createAgent("original", AgentSpec.newBuilder().setDirectoryIdentity("original directory"));
    original.connect();
    original.disconnect();

    FakeAgent successor =
        createAgent("successor", AgentSpec.newBuilder().setDirectoryIdentity(identity));
    successor.replacedAgentId = original.spec.getId();
    successor.connect();

    assertThat(listAgents()).hasSize(expectedAgentCount);
  }
}
