package dev.pumphouse.client.core.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.BatchCounts;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.TestSession;
import dev.pumphouse.client.core.acks.ThreadReads;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskSettings;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.Stop;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.TaskOutcome;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class BatchStateTest {
  /** The number of the task that an earlier client submitted for input 0. */
  private static final long EARLIER_TASK = 5;

  private final TestSession client = TestSession.openNamed();

  private BatchState<String> startBatch(boolean inOrder, boolean rerunFailures, long failureLimit) {
    BatchSettings settings =
        new BatchSettings(
            "rows",
            TaskSettings.DEFAULTS,
            Map.of(),
            inOrder,
            failureLimit,
            rerunFailures,
            false,
            false,
            0,
            /* keyFunction= */ null);
    return new BatchState<>(client.session, settings, OptionalLong.empty(), List.of(), () -> 0);
  }

  private BatchState<String> startBatch(boolean rerunFailures) {
    return startBatch(/* inOrder= */ true, rerunFailures, Long.MAX_VALUE);
  }

  /** Returns the number of the input's task. */
  private long addNewInput(BatchState<String> batch, String input) {
    batch.addInput(input, TestSession.encodeTask(input), null);
    return getLastLiveTask();
  }

  private long getLastLiveTask() {
    List<TaskRecord> live = client.table.listTasks(task -> !task.isDone());
    return live.get(live.size() - 1).number;
  }

  private static void resumeInput(BatchState<String> batch, TaskState state, long taskNumber) {
    batch.addInput("a", TestSession.encodeTask("a"), new CheckpointEntry(state, taskNumber, null));
  }

  private void endEarlierTask(State state) {
    client.endTask(
        EARLIER_TASK, TaskOutcome.newBuilder().setState(state).build(), /* inNamedBatch= */ true);
  }

  private List<String> takeRequests() {
    return client.takeMessages().stream()
        .filter(message -> !message.hasDefine())
        .map(
            message ->
                switch (message.getMessageCase()) {
                  case SUBMIT -> "submit " + message.getSubmit().getBatchIndex();
                  case OUTCOME_ACK -> "ack " + message.getOutcomeAck().getTasksList();
                  default -> message.getMessageCase().name();
                })
        .toList();
  }

  private void assertRerunIsTheOnlyOutcome(BatchState<String> batch) {
    assertThat(takeRequests()).containsExactly("ack [5]", "submit 0");
    assertThat(batch.isReady()).isFalse();
    client.endTask(getLastLiveTask(), State.STATE_COMPLETED);
    assertThat(batch.takeEntry().task.getState()).isEqualTo(TaskState.COMPLETED);
    assertThat(batch.takeEntry()).isNull();
    assertThat(batch.getCounts()).isEqualTo(new BatchCounts(OptionalLong.empty(), 0, 1, 0, 0, 0));
  }

  @ParameterizedTest
  @CsvSource({"true, a, b", "false, b, a"})
  void deliversInInputOrderOrAsTasksEnd(boolean inOrder, String first, String second) {
    BatchState<String> batch = startBatch(inOrder, /* rerunFailures= */ false, Long.MAX_VALUE);
    long taskA = addNewInput(batch, "a");
    client.endTask(addNewInput(batch, "b"), State.STATE_COMPLETED);
    assertThat(batch.isReady()).isEqualTo(!inOrder);
    client.endTask(taskA, State.STATE_COMPLETED);
    batch.endInputs(/* complete= */ true);

    assertThat(batch.takeEntry().input).isEqualTo(first);
    assertThat(batch.takeEntry().input).isEqualTo(second);
    assertThat(batch.isOpen()).isFalse();
  }

  @Test
  void acknowledgesAnEntryWhenTheIteratorMovesPastItAndNotAtClose() {
    BatchState<String> batch = startBatch(/* rerunFailures= */ false);
    long first = addNewInput(batch, "a");
    client.endTask(first, State.STATE_COMPLETED);
    client.endTask(addNewInput(batch, "b"), State.STATE_COMPLETED);

    batch.finishEntry(batch.takeEntry());
    assertThat(batch.takeEntry()).isNotNull();
    batch.close();
    client.session.close();

    assertThat(client.takeAcks()).containsExactly(first);
  }

  @Test
  void collectedResultsAreAcknowledgedAsAwaitedOnesAre() {
    ThreadReads thread = new ThreadReads();
    BatchState<String> batch = startBatch(/* rerunFailures= */ false);
    long task = addNewInput(batch, "a");
    client.endTask(task, State.STATE_COMPLETED);
    assertThat(batch.takeEntry()).isNotNull();
    client.reads.readBatchOnThread(batch.scope, thread);
    client.reads.acknowledgeEarlierReads(thread);
    assertThat(client.takeAcks()).isEmpty();

    client.reads.readOnThread(client.runTask(), thread, /* inCallback= */ false);

    assertThat(client.takeAcks()).containsExactly(task);
  }

  @Test
  void failureLimitStopsTheTasksThatHaveNotStarted() {
    BatchState<String> batch = startBatch(/* inOrder= */ true, /* rerunFailures= */ false, 1);
    long failing = addNewInput(batch, "a");
    long waiting = addNewInput(batch, "b");
    client.takeMessages();

    client.endTask(failing, State.STATE_FAILED);

    assertThat(batch.hasMoreInputs()).isFalse();
    assertThat(client.takeMessages())
        .map(ClientMessage::getStop)
        .containsExactly(
            Stop.newBuilder()
                .setTask(waiting)
                .setSpec(StopSpec.newBuilder().setUnlessStarted(true))
                .build());
  }

  @ParameterizedTest
  @CsvSource({
    "COMPLETED, true, false",
    "FAILED, false, false",
    "FAILED, true, true",
    "LOST, true, true",
    "CANCELLED, false, true"
  })
  void acknowledgedInputIsSkippedOrRunAgain(TaskState state, boolean rerunFailures, boolean runs) {
    BatchState<String> batch = startBatch(rerunFailures);

    resumeInput(batch, state, 0);

    assertThat(takeRequests()).isEqualTo(runs ? List.of("submit 0") : List.of());
    assertThat(batch.getCounts().skipped()).isEqualTo(runs ? 0 : 1);
  }

  @Test
  void unacknowledgedFailureIsDeliveredAgainByDefault() {
    endEarlierTask(State.STATE_LOST);
    BatchState<String> batch = startBatch(/* rerunFailures= */ false);

    resumeInput(batch, TaskState.QUEUED, EARLIER_TASK);

    assertThat(batch.takeEntry().task.getState()).isEqualTo(TaskState.LOST);
    assertThat(takeRequests()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"STATE_FAILED", "STATE_LOST", "STATE_CANCELLED", "STATE_KILLED"})
  void unacknowledgedFailureRunsAgainAndCountsTowardNoLimit(State state) {
    endEarlierTask(state);
    BatchState<String> batch = startBatch(/* inOrder= */ true, /* rerunFailures= */ true, 1);

    resumeInput(batch, TaskState.QUEUED, EARLIER_TASK);

    assertRerunIsTheOnlyOutcome(batch);
    assertThat(batch.isStopped()).isFalse();
  }

  @Test
  void resumedTaskThatIsReportedLostLaterRunsAgain() {
    BatchState<String> batch = startBatch(/* rerunFailures= */ true);
    resumeInput(batch, TaskState.QUEUED, EARLIER_TASK);

    endEarlierTask(State.STATE_LOST);

    assertRerunIsTheOnlyOutcome(batch);
  }

  @Test
  void resumedTaskThatFailsDuringThisRunIsDelivered() {
    BatchState<String> batch = startBatch(/* rerunFailures= */ true);
    resumeInput(batch, TaskState.QUEUED, EARLIER_TASK);

    endEarlierTask(State.STATE_FAILED);

    assertThat(batch.takeEntry().task.number).isEqualTo(EARLIER_TASK);
  }

  @Test
  void inputRunsAgainAtMostOnce() {
    endEarlierTask(State.STATE_LOST);
    BatchState<String> batch = startBatch(/* rerunFailures= */ true);
    resumeInput(batch, TaskState.QUEUED, EARLIER_TASK);

    client.endTask(getLastLiveTask(), State.STATE_LOST);

    assertThat(batch.takeEntry().task.getState()).isEqualTo(TaskState.LOST);
  }

  @Test
  void cancelledBatchRunsNothingAgain() {
    BatchState<String> batch = startBatch(/* rerunFailures= */ true);
    resumeInput(batch, TaskState.QUEUED, EARLIER_TASK);
    batch.stopTasks(StopSpec.getDefaultInstance());

    endEarlierTask(State.STATE_CANCELLED);

    assertThat(takeRequests()).containsExactly("STOP");
    assertThat(batch.isReady()).isTrue();
  }

  @Test
  void failureThatThisClientHasReadIsRequestedAgainAndThenRunsAgain() {
    endEarlierTask(State.STATE_FAILED);
    BatchState<String> first = startBatch(/* rerunFailures= */ false);
    resumeInput(first, TaskState.QUEUED, EARLIER_TASK);
    assertThat(first.takeEntry()).isNotNull();
    first.close();

    BatchState<String> second = startBatch(/* rerunFailures= */ true);
    resumeInput(second, TaskState.QUEUED, EARLIER_TASK);
    assertThat(takeRequests()).containsExactly("REDELIVER");
    endEarlierTask(State.STATE_FAILED);

    assertRerunIsTheOnlyOutcome(second);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void resumedResultThatCannotBeDecodedRunsAgain(boolean inOrder) {
    endEarlierTask(State.STATE_COMPLETED);
    BatchState<String> batch = startBatch(inOrder, /* rerunFailures= */ true, Long.MAX_VALUE);
    resumeInput(batch, TaskState.QUEUED, EARLIER_TASK);
    BatchEntry<String> entry = batch.findUnverifiedEntry();
    assertThat(batch.isReady()).isFalse();

    client.reads.recordDecodingFailure(entry.task, Failure.getDefaultInstance());

    assertThat(batch.finishVerification(entry)).isTrue();
    assertRerunIsTheOnlyOutcome(batch);
  }

  @Test
  void resumedResultThatCanBeDecodedIsDelivered() {
    endEarlierTask(State.STATE_COMPLETED);
    BatchState<String> batch = startBatch(/* rerunFailures= */ true);
    resumeInput(batch, TaskState.QUEUED, EARLIER_TASK);

    assertThat(batch.finishVerification(batch.findUnverifiedEntry())).isFalse();

    assertThat(batch.takeEntry().task.number).isEqualTo(EARLIER_TASK);
  }
}
