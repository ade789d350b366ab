package dev.pumphouse.coordinator.core;

import static dev.pumphouse.coordinator.core.Cluster.LEASE_MILLIS;
import static dev.pumphouse.coordinator.core.FakeClient.newOptions;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.proto.State;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Short tasks are prefetched, and still count as queued. */
class PrefetchTest {
  private final Cluster cluster = new Cluster();
  private final FakeClient client = cluster.connectClient();
  private final FakeAgent agent = cluster.connectAgent("one", 1);

  private void prefetchTwoTasks() {
    client.submitTasks("sample", "running", "prefetched", "second prefetched");
    agent.completeQuickly("sample");
    assertThat(agent.listTaskNames()).containsExactly("running", "prefetched", "second prefetched");
  }

  @Test
  void nothingIsPrefetchedUntilTasksAreKnownToBeShort() {
    client.submitTasks("a", "b", "c");
    assertThat(agent.listTaskNames()).containsExactly("a");

    agent.completeTask("a");

    assertThat(agent.listTaskNames()).containsExactly("b");
  }

  @Test
  void firstTaskOfAWorkerIsExcludedFromTheDurationEstimate() {
    client.submitTasks("cold", "sample", "running", "prefetched");
    agent.completeAsFirstInWorker("cold");

    agent.completeQuickly("sample");

    assertThat(agent.listTaskNames()).containsExactly("running", "prefetched");
  }

  @Test
  void prefetchedTaskCountsAsQueued() {
    prefetchTwoTasks();

    assertThat(client.getState("prefetched")).isEqualTo(State.STATE_QUEUED);
    assertThat(client.explainState("prefetched")).isEqualTo("it is prefetched on one");
    assertThat(cluster.callAdminApi(AdminApi::getStatus).getCounts().getQueued()).isEqualTo(2);
  }

  @Test
  void prefetchedTaskMovesOnlyAfterItsAgentRequeuesIt() {
    prefetchTwoTasks();
    FakeAgent idle = cluster.connectAgent("two", 1);
    assertThat(idle.listTaskNames()).isEmpty();

    agent.requeueTasksBehind("running");

    assertThat(agent.listTaskNames()).containsExactly("running");
    assertThat(idle.listTaskNames()).containsExactly("prefetched");
    assertThat(idle.findAttempt("prefetched").assign().getAttempt()).isEqualTo(1);
  }

  @Test
  void cancelledPrefetchedTaskEndsWhenItIsRequeued() {
    prefetchTwoTasks();
    client.cancelTask("prefetched");
    assertThat(agent.listStoppedAttemptIds())
        .containsExactly(agent.findAttempt("prefetched").attemptId());

    agent.requeueTasksBehind("running");

    assertThat(client.getState("prefetched")).isEqualTo(State.STATE_CANCELLED);
  }

  @Test
  void tasksWithAnExclusionKeyAreNeverPrefetched() {
    client.submitTasks("sample", "running");
    client.submitExclusive(newOptions(), "db", 5, "exclusive");

    agent.completeQuickly("sample");

    assertThat(agent.listTaskNames()).containsExactly("running");
  }

  @Test
  void slotDrainsForAHigherPriority() {
    prefetchTwoTasks();
    client.submitTasks(newOptions().setPriority(1), "urgent");
    client.submitTasks("ordinary");

    List.of("running", "prefetched", "second prefetched").forEach(agent::completeQuickly);

    assertThat(agent.listTaskNames()).containsExactly("urgent");
  }

  @Test
  void prefetchedTasksOfALostAgentMayHaveStartedAndSoAreLost() {
    prefetchTwoTasks();
    agent.disconnect();

    cluster.advanceTime(LEASE_MILLIS + 200);

    assertThat(client.getState("prefetched")).isEqualTo(State.STATE_LOST);
  }
}
