package dev.pumphouse.coordinator.core;

import static dev.pumphouse.coordinator.core.FakeClient.newOptions;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.proto.BatchCheckpointQuery;
import dev.pumphouse.proto.BatchSpec;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskFilter;
import dev.pumphouse.proto.TaskInfo;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.TaskPage;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The retention of ended tasks and their results, and paging through tasks. */
class RetentionTest {
  private final Cluster cluster = new Cluster(16 << 20);
  private final FakeClient client = cluster.connectClient("nightly");
  private final FakeAgent agent = cluster.connectAgent("one", 2);

  private void completeAndRead(int taskCount) {
    client.submitMany(newOptions(), "filler", taskCount);
    for (int i = 0; i < taskCount; i++) {
      agent.completeTask("filler");
    }
    client.acknowledgeAllOutcomes();
  }

  private void assertEvicted(String name) {
    assertThatThrownBy(() -> client.getState(name)).hasMessageContaining("has left the history");
  }

  private TaskPage listTasks(TaskFilter.Builder filter) {
    return cluster.callAdminApi(admin -> admin.listTasks(filter.build()));
  }

  @Test
  void unreadOutcomeOutlastsTheHistoryAndARestart() {
    client.submitTasks("unread");
    agent.completeWith("unread", ByteString.copyFromUtf8("42"));
    client.events.clear();
    completeAndRead(1500);
    cluster.compactJournal();
    cluster.restartAfter(0);

    client.connect();

    assertThat(client.listOutcomes("unread"))
        .extracting(outcome -> outcome.getValue().toStringUtf8())
        .containsExactly("42");
    client.acknowledgeOutcome("unread");
    assertEvicted("unread");
  }

  @Test
  void manySuccessesDoNotEvictAFailure() {
    client.submitTasks("good", "bad");
    agent.completeTask("good");
    agent.failTask("bad");

    completeAndRead(1000);

    assertEvicted("good");
    assertThat(cluster.callAdminApi(AdminApi::listFailureGroups).getGroupsList())
        .extracting(group -> group.getLatest().getName())
        .containsExactly("bad");
    assertThat(cluster.callAdminApi(AdminApi::getStatus).getCounts().getCompleted())
        .isEqualTo(1001);
  }

  @Test
  void historyKeepsItsOrderThroughASnapshot() {
    client.submitTasks("ends last", "ends first");
    agent.completeTask("ends first");
    agent.completeTask("ends last");
    cluster.compactJournal();
    cluster.restartAfter(0);
    agent.connect();
    client.connect();

    completeAndRead(999);

    assertEvicted("ends first");
    assertThat(client.getState("ends last")).isEqualTo(State.STATE_COMPLETED);
  }

  @Test
  void resultsSpillToTheStoreAboveTheMemoryLimitAndAreDeletedWhenRead() {
    ByteString value = ByteString.copyFrom(new byte[3_000_000]);
    client.submitTasks("held", "spilled");
    agent.completeWith("held", value);
    agent.completeWith("spilled", value);

    assertThat(client.listOutcomes("held").get(0).getValue()).isEqualTo(value);
    assertThat(client.listOutcomes("spilled").get(0).getStoredBytes()).isEqualTo(3_000_000);
    assertThat(cluster.blobs).isEqualTo(Map.of("result/" + client.getTaskId("spilled"), value));

    client.acknowledgeOutcome("spilled");
    assertThat(cluster.blobs).isEmpty();
  }

  @Test
  void fullCoordinatorAppliesBackpressureToTheLargeSessionOnly() {
    client.submitMany(newOptions(), "bulk", 60_000);
    FakeClient small = cluster.connectClient();

    assertThat(client.events).anyMatch(event -> event.getCapacity().getFull());
    assertThat(small.events)
        .filteredOn(ClientEvent::hasCapacity)
        .singleElement()
        .matches(event -> !event.getCapacity().getFull());
  }

  @Test
  void repeatedKeyGivesTheFirstOutcomeUntilItIsForgotten() {
    client.submitKeyed("invoice 7");
    agent.failTask("invoice 7");
    client.acknowledgeOutcome("invoice 7");

    client.submitKeyed("invoice 7");
    assertThat(agent.listTaskNames()).isEmpty();
    assertThat(client.listOutcomes("invoice 7"))
        .extracting(TaskOutcome::getState)
        .containsExactly(State.STATE_FAILED, State.STATE_FAILED);

    client.forgetKey("invoice 7");
    client.submitKeyed("invoice 7");
    assertThat(agent.listTaskNames()).containsExactly("invoice 7");
  }

  @Test
  void removedSessionWhoseKeyWasUsedTwiceLeavesASnapshotThatCanBeRead() {
    client.submitKeyed("key");
    agent.failTask("key");
    client.forgetKey("key");
    client.submitKeyed("key");
    agent.completeTask("key");
    client.close();
    cluster.callAdminApi(admin -> admin.removeSession("nightly"));
    cluster.connectClient().submitMany(newOptions(), "filler", 1000);
    for (int i = 0; i < 1000; i++) {
      agent.completeTask("filler");
    }

    cluster.compactJournal();
    cluster.restartAfter(0);

    assertEvicted("key");
  }

  @Test
  void forgottenBatchStaysDistinctFromANewBatchOfTheSameName() {
    long old =
        client.addDefinition(
            Definition.newBuilder().setBatch(BatchSpec.newBuilder().setId(1).setName("files")));
    client.send(ClientMessage.newBuilder().setForgetBatch("files"));
    client.addDefinition(
        Definition.newBuilder().setBatch(BatchSpec.newBuilder().setId(2).setName("files")));
    client.submitInput(old, 0, "late input");
    cluster.compactJournal();
    agent.completeTask("late input");
    client.acknowledgeOutcome("late input");

    cluster.restartAfter(0);

    BatchCheckpointQuery query =
        BatchCheckpointQuery.newBuilder().setSession(client.session).setBatch("files").build();
    assertThat(cluster.callAdminApi(admin -> admin.getBatchCheckpoint(query)).getSize()).isZero();
  }

  @Test
  void pagesNeitherSkipNorRepeatWhileTasksArrive() {
    client.submitTasks("a", "b", "c", "d", "e");
    TaskPage first = listTasks(TaskFilter.newBuilder().setLimit(3));
    client.submitTasks("f");
    TaskPage second = listTasks(TaskFilter.newBuilder().setLimit(3).setBefore(first.getNext()));

    assertThat(first.getTasksList()).extracting(TaskInfo::getName).containsExactly("e", "d", "c");
    assertThat(second.getTasksList()).extracting(TaskInfo::getName).containsExactly("b", "a");
    assertThat(second.getNext()).isZero();
  }

  @Test
  void tasksAreFoundByStateSessionAndName() {
    client.submitTasks("import one", "export");
    cluster.connectClient().submitTasks("import two");

    assertThat(listTasks(TaskFilter.newBuilder().addStates(State.STATE_RUNNING)).getTasksList())
        .extracting(TaskInfo::getName)
        .containsExactly("export", "import one");
    assertThat(
            listTasks(TaskFilter.newBuilder().setSession("nightly").setName("import"))
                .getTasksList())
        .extracting(TaskInfo::getName)
        .containsExactly("import one");
  }
}
