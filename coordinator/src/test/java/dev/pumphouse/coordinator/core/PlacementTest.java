package dev.pumphouse.coordinator.core;

import static dev.pumphouse.coordinator.core.FakeClient.newOptions;
import static dev.pumphouse.coordinator.core.FakeClient.newRetryOptions;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskFilter;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which task gets which slot, and the reason reported for a task that waits. */
class PlacementTest {
  private final Cluster cluster = new Cluster();
  private final FakeClient client = cluster.connectClient();

  @Test
  void higherPriorityGoesFirstAcrossSessionsAndEqualsKeepTheirOrder() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitTasks("running", "first", "second");
    client.submitTasks(newOptions().setPriority(Integer.MIN_VALUE), "lowest");
    cluster.connectClient().submitTasks(newOptions().setPriority(5), "high");
    client.submitTasks(newOptions().setPriority(Integer.MAX_VALUE), "highest");

    for (String next : List.of("running", "highest", "high", "first", "second", "lowest")) {
      assertThat(agent.listTaskNames()).containsExactly(next);
      agent.completeTask(next);
    }
  }

  @Test
  void sessionAtItsLimitStillRunsItsOwnHigherPriorityFirst() {
    FakeAgent agent = cluster.connectAgent("one", 4);
    client.setMaxWorkers(1);
    client.submitTasks("running", "ordinary");
    client.submitTasks(newOptions().setPriority(1), "urgent");

    agent.completeTask("running");

    assertThat(agent.listTaskNames()).containsExactly("urgent");
  }

  @Test
  void everyTaskMayHaveAPriorityOfItsOwn() {
    for (int priority = 0; priority < 3000; priority++) {
      client.submitTasks(newOptions().setPriority(priority), "task " + priority);
    }
    FakeAgent agent = cluster.connectAgent("one", 1);

    for (int priority = 2999; priority >= 0; priority--) {
      assertThat(agent.listTaskNames()).containsExactly("task " + priority);
      agent.completeTask("task " + priority);
    }
  }

  @Test
  void smallJobGetsTheNextSlotBehindAMillionQueuedTasks() {
    FakeAgent agent = cluster.connectAgent("one", 4);
    client.submitMany(newOptions(), "bulk", 1_000_000);
    FakeClient small = cluster.connectClient();
    small.submitTasks("small");
    assertThat(small.explainState("small")).isEqualTo("all 4 slots that could run it are busy");

    agent.completeTask("bulk");

    assertThat(agent.listTaskNames()).containsExactly("bulk", "bulk", "bulk", "small");
  }

  @Test
  void busySessionsEndUpWithEqualShares() {
    FakeAgent agent = cluster.connectAgent("one", 6);
    client.submitMany(newOptions(), "early", 100);
    cluster.connectClient().submitMany(newOptions(), "late", 100);

    for (int i = 0; i < 20; i++) {
      agent.completeTask(agent.listTaskNames().get(0));
    }

    assertThat(agent.listTaskNames()).filteredOn("late"::equals).hasSize(3);
  }

  @Test
  void sessionsAlternateOnASingleSlot() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitMany(newOptions(), "left", 10);
    cluster.connectClient().submitMany(newOptions(), "right", 10);

    for (String next : List.of("left", "right", "left", "right")) {
      assertThat(agent.listTaskNames()).containsExactly(next);
      cluster.advanceTime(1000);
      agent.completeTask(next);
    }
  }

  @Test
  void taskWaitsForAnAgentWithAllItsLabelsAndBlocksNoOtherTask() {
    FakeAgent partial = cluster.connectAgent("partial", 2, "gpu=yes");
    client.submitTasks(newOptions().addLabels("gpu=yes").addLabels("zone=b"), "labelled");
    client.submitTasks("plain");
    assertThat(partial.listTaskNames()).containsExactly("plain");
    assertThat(client.explainState("labelled"))
        .isEqualTo("no agent that takes tasks has the labels gpu=yes, zone=b");

    assertThat(cluster.connectAgent("full", 1, "zone=b", "gpu=yes", "disk=ssd").listTaskNames())
        .containsExactly("labelled");
  }

  @Test
  void taskWaitsForAnAgentWithItsCapabilitiesAlsoAfterARestart() {
    FakeAgent older = cluster.connectAgent("older", 2);
    long definition =
        client.addDefinition(
            Definition.newBuilder().setName("novel").addRequiredCapabilities("feature"));
    client.submitTogether(definition, 0, 1);
    client.submitTasks("plain");
    assertThat(older.listTaskNames()).containsExactly("plain");
    String id =
        cluster
            .callAdminApi(
                admin -> admin.listTasks(TaskFilter.newBuilder().setName("novel").build()))
            .getTasks(0)
            .getId();
    assertThat(cluster.getTaskDetail(id).getWhy())
        .isEqualTo("no agent that could run it has the capabilities feature: upgrade the agents");

    cluster.compactJournal();
    cluster.restartAfter(1000);
    older.connect();
    FakeAgent newer =
        new FakeAgent(
            cluster, older.spec.toBuilder().setId("new").addCapabilities("feature").build());
    newer.connect();

    assertThat(older.listTaskNames()).containsExactly("plain");
    assertThat(newer.listTaskNames()).containsExactly("novel");
  }

  @Test
  void cancellingTheOnlyTaskThatNeedsALabelLeavesNoStaleQueue() {
    FakeAgent agent = cluster.connectAgent("one", 2, "gpu=yes");
    client.setMaxWorkers(1);
    client.submitTasks("running");
    client.submitTasks(newOptions().addLabels("gpu=yes"), "cancelled");
    client.cancelTask("cancelled");
    cluster.advanceTime(20_000);

    agent.completeTask("running");
    client.submitTasks(newOptions().addLabels("gpu=yes"), "later");

    assertThat(agent.listTaskNames()).containsExactly("later");
  }

  @Test
  void exclusionKeyHoldsItsLimitAcrossSessionsAndAgents() {
    FakeAgent one = cluster.connectAgent("one", 2, "host=one");
    FakeAgent two = cluster.connectAgent("two", 2, "host=two");
    FakeClient other = cluster.connectClient();
    client.submitExclusive(newOptions().addLabels("host=one"), "db", 2, "a");
    other.submitExclusive(newOptions().addLabels("host=two"), "db", 2, "b", "c");
    other.submitTasks(newOptions().addLabels("host=two"), "free");
    two.completeTask("free");
    assertThat(two.listTaskNames()).containsExactly("b");
    assertThat(other.explainState("c"))
        .isEqualTo("the exclusion key \"db\" is at its limit: 2 running");

    one.completeTask("a");

    assertThat(two.listTaskNames()).containsExactly("b", "c");
  }

  @Test
  void sessionsAlternateOnAnExclusionKey() {
    FakeAgent one = cluster.connectAgent("one", 1, "host=one");
    FakeAgent two = cluster.connectAgent("two", 1, "host=two");
    client.submitExclusive(newOptions().addLabels("host=one"), "db", 1, "a1", "a2", "a3");
    cluster
        .connectClient()
        .submitExclusive(newOptions().addLabels("host=two"), "db", 1, "b1", "b2");

    for (String next : List.of("a1", "b1", "a2", "b2", "a3")) {
      assertThat(Stream.concat(one.listTaskNames().stream(), two.listTaskNames().stream()))
          .containsExactly(next);
      (next.startsWith("a") ? one : two).completeTask(next);
    }
  }

  @Test
  void exclusionKeyIsStillHeldAfterARestart() {
    FakeAgent agent = cluster.connectAgent("one", 2);
    client.submitExclusive(newOptions(), "db", 1, "holder", "waiter");
    cluster.restartAfter(1000);
    FakeAgent idle = cluster.connectAgent("two", 2);
    assertThat(idle.listTaskNames()).isEmpty();

    agent.connect();
    agent.completeTask("holder");

    assertThat(client.getState("waiter")).isEqualTo(State.STATE_RUNNING);
  }

  @Test
  void maxWorkersCanBeRaisedAndLoweredWhileTasksRun() {
    FakeAgent agent = cluster.connectAgent("one", 8);
    client.setMaxWorkers(2);
    client.submitTasks("a", "b", "c", "d", "e");
    assertThat(agent.listTaskNames()).containsExactly("a", "b");
    assertThat(client.explainState("c")).isEqualTo("its session is at its limit of 2 workers");

    client.setMaxWorkers(3);
    assertThat(agent.listTaskNames()).containsExactly("a", "b", "c");

    client.setMaxWorkers(1);
    agent.completeTask("a");
    agent.completeTask("b");
    assertThat(agent.listTaskNames()).containsExactly("c");
    agent.completeTask("c");
    assertThat(agent.listTaskNames()).containsExactly("d");
  }

  @Test
  void drainingAgentFinishesWhatRunsAndGetsNothingMore() {
    FakeAgent agent = cluster.connectAgent("one", 2);
    client.submitTasks("running");

    assertThat(cluster.callAdminApi(admin -> admin.drainAgent("one")).getDraining()).isTrue();
    client.submitTasks("later");
    agent.completeTask("running");

    assertThat(agent.instructions).anyMatch(AgentInstruction::hasDrain);
    assertThat(agent.listTaskNames()).isEmpty();
    assertThat(client.getState("running")).isEqualTo(State.STATE_COMPLETED);
    assertThat(client.explainState("later")).isEqualTo("no agent is connected and taking tasks");
  }

  @Test
  void taskThatALeavingAgentNeverStartedSpendsNoAttempt() {
    FakeAgent leaving = cluster.connectAgent("one", 1);
    client.submitTasks("task");
    FakeAgent other = cluster.connectAgent("two", 1);

    leaving.send(AgentMessage.newBuilder().setLeaving(true));

    assertThat(other.findAttempt("task").assign().getAttempt()).isEqualTo(1);
    assertThat(cluster.callAdminApi(AdminApi::getStatus).getAgentsList())
        .extracting(AgentInfo::getName)
        .containsExactly("two");
  }

  @Test
  void whyFollowsATaskFromTheQueueToItsEnd() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitTasks("first");
    client.submitTasks(newRetryOptions(2, 5000), "task");
    assertThat(client.explainState("task")).isEqualTo("the one slot that could run it is busy");

    agent.completeTask("first");
    assertThat(client.explainState("first")).isEqualTo("it completed on one");
    assertThat(client.explainState("task")).isEqualTo("it is running on one");

    agent.failTask("task");
    assertThat(client.explainState("task"))
        .matches("attempt 1 failed, and the next starts in [5-7].*s");

    cluster.advanceTime(7500);
    agent.disconnect();
    client.cancelTask("task");
    assertThat(client.explainState("task"))
        .isEqualTo("it is running on one, which is disconnected, and has been asked to stop");

    agent.connect();
    agent.failTask("task");
    assertThat(client.explainState("task")).isEqualTo("it broke");
  }
}
