package dev.pumphouse.coordinator.core;

import static dev.pumphouse.coordinator.core.FakeClient.newOptions;
import static dev.pumphouse.coordinator.core.FakeClient.newRetryOptions;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.CallId;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.state.MemoryUsage;
import dev.pumphouse.coordinator.core.state.MemoryUsage.Category;
import dev.pumphouse.coordinator.core.state.Snapshot;
import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.BatchCheckpointQuery;
import dev.pumphouse.proto.BatchSpec;
import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Commit;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.Progress;
import dev.pumphouse.proto.Publish;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskDetail;
import dev.pumphouse.proto.TaskOutcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the coordinator counts, frees and rejects under a small memory limit. */
class MemoryLimitTest {
  private static final CoordinatorLimits LIMITS =
      new CoordinatorLimits(Cluster.LEASE_MILLIS, 1 << 20);
  private static final int BULK_COUNT = LIMITS.getMaxBulkTaskCount();

  private final Cluster cluster = new Cluster(LIMITS.memoryBytes());
  private final FakeClient client = cluster.connectClient("nightly");

  @AfterEach
  void checkThatARestartCountsTheSameBytes() {
    List<Long> expected = listCategoryBytes(cluster.getMemoryUsage());
    List<Commit> fullJournal = List.copyOf(cluster.getJournal());
    cluster.compactJournal();
    for (List<Commit> journal : List.of(fullJournal, cluster.getJournal())) {
      CoordinatorCore restarted = new CoordinatorCore(new CoordinatorLimits(0, 1));
      journal.forEach(restarted::restoreCommit);
      assertThat(listCategoryBytes(restarted.getMemoryUsage())).isEqualTo(expected);
    }
  }

  private static List<Long> listCategoryBytes(MemoryUsage usage) {
    return Stream.of(Category.values()).map(usage::getBytes).toList();
  }

  private long getBytes(Category category) {
    return cluster.getMemoryUsage().getBytes(category);
  }

  private Counts getCounts() {
    return cluster.callAdminApi(AdminApi::getStatus).getCounts();
  }

  private int getMaxChangeCount() {
    return cluster.getJournal().stream().mapToInt(Commit::getChangesCount).max().orElseThrow();
  }

  private static ByteString createBytes(int size) {
    return ByteString.copyFrom(new byte[size]);
  }

  private static void defineFunction(FakeClient owner, int size) {
    owner.addDefinition(Definition.newBuilder().setFunction(createBytes(size)));
  }

  private static void publish(FakeClient owner, int size) {
    owner.send(
        ClientMessage.newBuilder()
            .setPublish(Publish.newBuilder().setKey("model").setValue(createBytes(size))));
  }

  private static void logLines(FakeAgent agent, String task, int lineCount) {
    for (int i = 0; i < lineCount; i++) {
      agent.send(
          agent.newMessageBuilder(task).setLog(LogLine.newBuilder().setText("x".repeat(1000))));
    }
  }

  private static void failWithLongTrace(FakeAgent agent, String task) {
    agent.endAttempt(
        task,
        TaskOutcome.newBuilder()
            .setState(State.STATE_FAILED)
            .setFailure(
                Failure.newBuilder().setCause(Cause.CAUSE_EXCEPTION).setStack("x".repeat(10_000))));
  }

  private static List<Long> listFinishedTasks(FakeClient receiver) {
    return receiver.events.stream()
        .flatMap(event -> event.getFinished().getOutcomes().getIdsList().stream())
        .toList();
  }

  @Test
  void queueOfADeadClientIsCancelledInSmallTransactionsWhileOthersAreServed() {
    FakeClient dead = cluster.connectClient();
    dead.submitMany(newOptions(), "bulk", 3000);
    dead.disconnect();
    cluster.advanceTime(Cluster.LEASE_MILLIS);
    while (getCounts().getCancelled() == 0) {
      cluster.advanceTime(1);
    }

    FakeAgent agent = cluster.connectAgent("one", 2);
    client.submitTasks("other");
    assertThat(agent.listTaskNames()).containsExactly("other");
    assertThat(getCounts().getCancelled()).isLessThan(1000);

    cluster.compactJournal();
    cluster.restartAfter(0);
    int snapshotCommitCount = cluster.getJournal().size();
    cluster.advanceTime(100);
    assertThat(getCounts().getCancelled()).isEqualTo(3000);
    assertThat(cluster.getJournal().stream().skip(snapshotCommitCount))
        .isNotEmpty()
        .allMatch(commit -> commit.getChangesCount() <= 3 * BULK_COUNT);
  }

  @Test
  void assignedTasksAreStoppedInSmallTransactionsDespiteCongestionAndARestart() {
    FakeAgent agent = cluster.connectAgent("one", 200);
    FakeClient closing = cluster.connectClient();
    closing.submitMany(newOptions(), "bulk", 200);
    closing.congested = true;
    closing.close();
    assertThat(agent.listStoppedAttemptIds()).hasSizeBetween(1, BULK_COUNT);

    cluster.restartAfter(0);
    cluster.advanceTime(20);
    agent.connect();
    assertThat(Set.copyOf(agent.listStoppedAttemptIds())).hasSize(200);
    assertThat(cluster.getJournal())
        .allMatch(
            commit ->
                commit.getChangesList().stream().filter(Change::hasStopRequested).count()
                    <= BULK_COUNT);
  }

  @Test
  void agentsThatAreLostTogetherAreRemovedInSeparateTransactions() {
    List<FakeAgent> agents =
        Stream.of("one", "two", "three")
            .map(name -> cluster.connectAgent(name, BULK_COUNT))
            .toList();
    client.submitMany(newOptions(), "bulk", 3 * BULK_COUNT);
    agents.forEach(FakeAgent::disconnect);
    cluster.advanceTime(Cluster.LEASE_MILLIS + 1000);

    assertThat(getCounts().getLost()).isEqualTo(3L * BULK_COUNT);
    assertThat(cluster.getJournal())
        .filteredOn(commit -> commit.getChangesList().stream().anyMatch(Change::hasAgentRemoved))
        .hasSize(3);
  }

  @Test
  void progressMessagesShareALimitAndThoseOfEndedTasksAreEvictedFirst() {
    FakeAgent agent = cluster.connectAgent("one", 2);
    Progress progress = Progress.newBuilder().setPercent(40).setMessage("x".repeat(1000)).build();
    client.submitTasks("live");
    agent.send(agent.newMessageBuilder("live").setProgress(progress));
    for (int i = 0; i < 20; i++) {
      client.submitTasks("task " + i);
      agent.send(agent.newMessageBuilder("task " + i).setProgress(progress));
      agent.completeTask("task " + i);
    }

    assertThat(cluster.getMemoryUsage().progressBytes).isBetween(1L, LIMITS.getMaxProgressBytes());
    assertThat(getProgress("live")).isEqualTo(progress);
    assertThat(getProgress("task 19")).isEqualTo(progress);
    assertThat(getProgress("task 0").getPercent()).isEqualTo(40);
    assertThat(getProgress("task 0").getMessage()).contains("no longer kept");
  }

  private Progress getProgress(String task) {
    return cluster.getTaskDetail(client.getTaskId(task)).getTask().getProgress();
  }

  @Test
  void moreStartFailuresThanCanBeTrackedStayWithinTheLimitAndSpendNoAttempt() {
    FakeAgent broken = cluster.connectAgent("broken", 500);
    client.submitMany(newOptions(), "bulk", 500);
    FakeAgent healthy = cluster.connectAgent("healthy", 1);
    for (int i = 0; i < 500; i++) {
      broken.failToStart("bulk", StartFailure.START_FAILURE_TASK);
    }
    assertThat(cluster.getMemoryUsage().failureRecordBytes)
        .isBetween(LIMITS.getMaxTaskFailureBytes(), LIMITS.getMaxTaskFailureBytes() + 10_000);

    broken.disconnect();
    cluster.advanceTime(1000);
    while (!healthy.listTaskNames().isEmpty()) {
      healthy.completeTask("bulk");
    }
    assertThat(getCounts().getCompleted()).isEqualTo(500 - broken.listTaskNames().size());
    assertThat(getCounts().getFailed()).isZero();
    assertThat(cluster.getMemoryUsage().failureRecordBytes).isLessThan(5000);
  }

  @Test
  void breakersOfManyDefinitionsShareALimit() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    for (int i = 0; i < 100; i++) {
      client.submitTasks(newRetryOptions(2, 3_600_000 + i), "task " + i);
      agent.failTask("task " + i);
    }

    assertThat(cluster.getMemoryUsage().failureRecordBytes)
        .isBetween(1L, LIMITS.getMaxDefinitionHealthBytes());
  }

  @Test
  void clientThatDoesNotReadIsDisconnectedAndMissesNoOutcome() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitTasks(newRetryOptions(20, 0), "flaky");
    client.pendingBytes = Long.MAX_VALUE;
    for (int i = 0; i < 3; i++) {
      failWithLongTrace(agent, "flaky");
      cluster.advanceTime(100);
    }
    assertThat(cluster.getMemoryUsage().sendBacklogBytes).isBetween(30_000L, 40_000L);
    assertThat(client.rejection).isNull();

    for (int i = 0; i < 5; i++) {
      failWithLongTrace(agent, "flaky");
      cluster.advanceTime(100);
    }
    assertThat(client.rejection).hasMessageContaining("reads too slowly");
    assertThat(cluster.getMemoryUsage().sendBacklogBytes).isZero();

    agent.completeTask("flaky");
    client.connect();
    assertThat(client.listOutcomes("flaky")).hasSize(1);
  }

  @Test
  void agentIsDisconnectedOnlyOnceItsBacklogHoldsAReplacedValue() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitTasks("reader");
    agent.pendingBytes = Long.MAX_VALUE;
    publish(client, 500_000);
    cluster.advanceTime(200);
    assertThat(agent.rejection).isNull();

    publish(client, 500_000);
    cluster.advanceTime(200);
    assertThat(agent.rejection).hasMessageContaining("reads too slowly");
  }

  @Test
  void controlCallsAreCounted() {
    cluster.connectAgent("one", 1);
    long earlierBytes = getBytes(Category.RESIDENT);
    cluster.runTransaction(
        core ->
            core.callAdminApiOnce(
                new CallId("drain", 0), AgentInfo.parser(), admin -> admin.drainAgent("one")));

    assertThat(getBytes(Category.RESIDENT)).isGreaterThan(earlierBytes);
  }

  @Test
  void cancellationWaitsForACongestedClient() {
    FakeClient closing = cluster.connectClient();
    closing.submitMany(newOptions(), "bulk", 500);
    closing.congested = true;
    closing.close();
    cluster.advanceTime(1000);
    assertThat(listFinishedTasks(closing)).isEmpty();

    closing.congested = false;
    cluster.advanceTime(200);
    assertThat(listFinishedTasks(closing)).hasSize(500);
    assertThat(closing.events.get(closing.events.size() - 1).hasClosed()).isTrue();
  }

  @Test
  void storedResultsOfARemovedSessionAreDeletedOverManyTransactionsAndARestart() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    for (int i = 0; i < 200; i++) {
      client.submitKeyed("key " + i);
      agent.completeWith("key " + i, createBytes(2000));
    }
    client.close();

    cluster.callAdminApi(admin -> admin.removeSession("nightly"));
    assertThat(cluster.blobs).hasSize(200 - BULK_COUNT);
    cluster.restartAfter(0);
    cluster.advanceTime(10);
    assertThat(cluster.blobs).isEmpty();
    assertThat(getBytes(Category.PENDING)).isZero();
  }

  @Test
  void workerStartFailureFailsTheQueueInSmallTransactions() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitMany(newOptions(), "bulk", 500);
    agent.endAttempt(
        "bulk",
        TaskOutcomes.of(State.STATE_FAILED, Cause.CAUSE_WORKER_START, "init threw").toBuilder());
    cluster.advanceTime(50);

    assertThat(getCounts().getQueued()).isZero();
    assertThat(getMaxChangeCount()).isLessThan(2 * BULK_COUNT);
  }

  @Test
  void missedOutcomesAreResentInOrderOverManyTransactions() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitMany(newOptions(), "bulk", 201);
    client.close();
    for (int i = 0; i < 200; i++) {
      agent.failTask("bulk");
    }

    FakeClient next = cluster.connectClient("nightly");
    next.congested = true;
    agent.completeTask("bulk");
    cluster.advanceTime(3000);
    assertThat(listFinishedTasks(next)).hasSize(BULK_COUNT);
    assertThat(next.events).noneMatch(ClientEvent::hasCapacity);

    next.congested = false;
    cluster.advanceTime(200);
    assertThat(listFinishedTasks(next)).hasSize(201).isSorted();
    assertThat(next.events).anyMatch(ClientEvent::hasCapacity);
  }

  @Test
  void keyedResultsAreSpilledBeforeAnyKeyIsEvictedAndNeverBlockSubmits() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    for (int i = 0; i < 2500; i++) {
      client.submitKeyed("key " + i);
      agent.completeWith("key " + i, createBytes(1000));
      client.acknowledgeOutcome("key " + i);
      if (i == 1200) {
        client.submitKeyed("key 0");
        assertThat(agent.listTaskNames()).isEmpty();
        client.acknowledgeOutcome("key 0");
      }
    }
    assertThat(client.events).noneMatch(event -> event.getCapacity().getFull());
    assertThat(cluster.getMemoryUsage().getTotalBytes()).isLessThan(LIMITS.memoryBytes());

    client.submitKeyed("key 2000");
    client.submitKeyed("key 1");
    assertThat(client.listOutcomes("key 2000")).hasSize(2);
    assertThat(agent.listTaskNames()).containsExactly("key 1");
  }

  @Test
  void functionOfAClosedClientIsFreedWithItsLastTask() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    long definition =
        client.addDefinition(
            Definition.newBuilder().setName("large").setFunction(createBytes(500_000)));
    client.submitTogether(definition, 0, 1);
    client.close();
    assertThat(getBytes(Category.PENDING)).isGreaterThan(500_000);

    agent.completeTask("large");
    assertThat(cluster.getMemoryUsage().getTotalBytes()).isLessThan(10_000);
  }

  @Test
  void functionOfAnExpiredClientIsFreedWhenAnotherNeedsTheMemory() {
    defineFunction(client, 600_000);
    client.disconnect();
    cluster.advanceTime(2 * Cluster.LEASE_MILLIS);
    assertThat(getBytes(Category.RESIDENT)).isGreaterThan(600_000);

    FakeClient other = cluster.connectClient();
    defineFunction(other, 600_000);
    assertThat(other.rejection).isNull();
    assertThat(getBytes(Category.RESIDENT)).isLessThan(700_000);
  }

  @Test
  void blackboardEntryThatDoesNotFitIsRejectedButOneThatReplacesAnotherIsNot() {
    publish(client, 700_000);
    publish(client, 800_000);
    FakeClient other = cluster.connectClient();
    publish(other, 300_000);

    assertThat(client.rejection).isNull();
    assertThat(other.rejection).hasMessageContaining("no memory for a blackboard entry");
  }

  @Test
  void messagesBeforeARejectedOneAreRecordedAsStored() {
    Publish large = Publish.newBuilder().setKey("model").setValue(createBytes(2 << 20)).build();
    ClientFrame frame =
        ClientFrame.newBuilder()
            .addMessages(ClientMessage.newBuilder().setMaxWorkers(1))
            .addMessages(ClientMessage.newBuilder().setPublish(large))
            .addMessages(ClientMessage.newBuilder().setMaxWorkers(2))
            .setSequence(3)
            .build();
    cluster.runTransaction(core -> core.onClientFrame(client.stream, frame));

    assertThat(client.rejection).hasMessageContaining("no memory for a blackboard entry");
    assertThat(cluster.getJournal().stream().flatMap(commit -> commit.getChangesList().stream()))
        .filteredOn(Change::hasClientAdvanced)
        .map(Change::getClientAdvanced)
        .containsExactly(1L);
  }

  @Test
  void checkpointThatDoesNotFitIsRejected() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    long definition =
        client.addDefinition(
            Definition.newBuilder()
                .setName("input")
                .setBatch(BatchSpec.newBuilder().setId(1).setName("files")));
    client.submitTogether(definition, 0, 1);
    agent.completeTask("input");
    client.acknowledgeAllOutcomes();
    publish(client, 1_000_000);
    client.submitTogether(definition, 1, 10_000);
    assertThat(client.rejection)
        .hasMessageContaining("no memory for the checkpoint of batch \"files\"");
  }

  @Test
  void snapshotKeepsTheCheckpointOfItsOwnInstant() {
    Cluster large = new Cluster();
    FakeClient mapper = large.connectClient("mapper");
    FakeAgent agent = large.connectAgent("one", 1);
    long definition =
        mapper.addDefinition(
            Definition.newBuilder()
                .setName("input")
                .setBatch(BatchSpec.newBuilder().setId(1).setName("files")));
    mapper.submitTogether(definition, 0, 70_000);
    List<Snapshot> snapshots = new ArrayList<>();
    large.runTransaction(core -> snapshots.add(core.takeSnapshot()));
    agent.completeTask("input");
    mapper.acknowledgeAllOutcomes();

    CoordinatorCore restarted = new CoordinatorCore(LIMITS);
    snapshots.get(0).writeTo(restarted::restoreCommit);
    BatchCheckpointQuery.Builder query =
        BatchCheckpointQuery.newBuilder().setSession(mapper.session).setBatch("files");
    assertThat(
            large
                .callAdminApi(admin -> admin.getBatchCheckpoint(query.build()))
                .getStates()
                .byteAt(0))
        .isEqualTo((byte) State.STATE_COMPLETED_VALUE);
    assertThat(restarted.getAdminApi().getBatchCheckpoint(query.build()).getStates().byteAt(0))
        .isEqualTo((byte) State.STATE_QUEUED_VALUE);
    assertThat(
            restarted
                .getAdminApi()
                .getBatchCheckpoint(query.setFrom(65_536).build())
                .getFingerprintsCount())
        .isEqualTo(70_000 - 65_536);
  }

  @Test
  void oldestLogsAreDroppedAndKeepTheirLineCounts() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitTasks("failed");
    logLines(agent, "failed", 20);
    agent.failTask("failed");
    for (int i = 0; i < 10; i++) {
      client.submitTasks("task " + i);
      logLines(agent, "task " + i, 20);
      agent.completeTask("task " + i);
    }

    assertThat(getBytes(Category.LOGS)).isLessThanOrEqualTo(LIMITS.getMaxEndedLogBytes());
    TaskDetail oldest = cluster.getTaskDetail(client.getTaskId("task 0"));
    assertThat(oldest.getLogCount()).isZero();
    assertThat(oldest.getLogEnd()).isEqualTo(20);
    assertThat(cluster.getTaskDetail(client.getTaskId("task 9")).getLogCount()).isEqualTo(20);
    assertThat(cluster.getTaskDetail(client.getTaskId("failed")).getLogCount()).isEqualTo(20);
  }

  @Test
  void liveLogsShareALimitAndTheLargestAreTruncated() {
    FakeAgent agent = cluster.connectAgent("one", 3);
    client.submitTasks("quiet", "verbose 1", "verbose 2");
    logLines(agent, "quiet", 2);
    logLines(agent, "verbose 1", 50);
    logLines(agent, "verbose 2", 50);

    assertThat(cluster.getMemoryUsage().liveLogBytes).isBetween(1L, LIMITS.getMaxLiveLogBytes());
    assertThat(cluster.getTaskDetail(client.getTaskId("quiet")).getLogCount()).isEqualTo(2);
    agent.listTaskNames().forEach(agent::completeTask);
    assertThat(cluster.getMemoryUsage().liveLogBytes).isZero();
  }

  @Test
  void historyIsEvictedByItsBytes() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    for (int i = 0; i < 10; i++) {
      client.submitTasks("task " + i);
      failWithLongTrace(agent, "task " + i);
      client.acknowledgeOutcome("task " + i);
    }

    assertThat(getBytes(Category.HISTORY)).isLessThanOrEqualTo(LIMITS.getMaxHistoryBytes());
    assertThat(client.getState("task 9")).isEqualTo(State.STATE_FAILED);
    assertThatThrownBy(() -> client.getState("task 0"))
        .hasMessageContaining("has left the history");
  }

  @Test
  void unreadFailuresAreOmittedAtTheHardLimitButAConnectedClientGetsThem() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitMany(newRetryOptions(2, 0), "bulk", 300);
    for (int i = 0; i < 600; i++) {
      failWithLongTrace(agent, "bulk");
    }
    client.close();

    // Only the fixed size of a retried task can be added above the hard limit.
    assertThat(cluster.getMemoryUsage().getTotalBytes())
        .isLessThan(LIMITS.getHardLimitBytes() + 300 * 120);
    assertThat(client.events)
        .filteredOn(ClientEvent::hasFinished)
        .hasSize(300)
        .allMatch(
            event ->
                event.getFinished().getOutcomes().getShared().getFailure().getStack().length()
                    == 10_000);
    FakeClient next = cluster.connectClient("nightly");
    cluster.advanceTime(20);
    assertThat(listFinishedTasks(next)).hasSize(300);
    assertThat(next.events)
        .anyMatch(
            event ->
                event
                    .getFinished()
                    .getOutcomes()
                    .getShared()
                    .getFailure()
                    .getMessage()
                    .contains("no longer kept"));
  }

  @Test
  void callsExceedTheirShareOnlyUntilMemoryIsFull() {
    FakeAgent agent = cluster.connectAgent("one", 1);
    client.submitTasks("caller");
    for (long number = 1; number <= 3; number++) {
      agent.send(
          agent
              .newMessageBuilder("caller")
              .setCall(
                  Call.newBuilder()
                      .setAttemptId(agent.findAttempt("caller").attemptId())
                      .setNumber(number)
                      .setArguments(createBytes(500_000))));
    }

    assertThat(client.listCalls()).extracting(Call::getNumber).containsExactly(1L, 2L);
    assertThat(agent.listReplies())
        .singleElement()
        .matches(reply -> reply.getFailure().getMessage().contains("coordinator's memory"));
    agent.completeTask("caller");
    assertThat(cluster.getMemoryUsage().callBytes).isZero();
  }
}
