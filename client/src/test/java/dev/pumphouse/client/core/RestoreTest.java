package dev.pumphouse.client.core;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.ClientWelcome;
import dev.pumphouse.proto.FrameAck;
import dev.pumphouse.proto.Publish;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.StorePosition;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.ToClientFrame;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RestoreTest {
  private final TestSession client = TestSession.openAnonymous();

  private void restoreCoordinator(long storedSequence, TaskRecord... knownTasks) {
    client.reopenStream();
    client.takeFrames();
    ClientWelcome.Builder welcome =
        ClientWelcome.newBuilder().setSession(7).setSequence(storedSequence).setRestored(true);
    Stream.of(knownTasks).forEach(task -> welcome.addKnownTasks(task.number));
    client.core.onFrame(
        ToClientFrame.newBuilder()
            .setWelcome(welcome)
            .setAck(FrameAck.newBuilder().setPosition(StorePosition.newBuilder().setTerm(2)))
            .build());
  }

  private long publishValue(String key, int byteCount) {
    return client.core.sendMessage(
        ClientMessage.newBuilder()
            .setPublish(
                Publish.newBuilder()
                    .setKey(key)
                    .setValue(ByteString.copyFrom(new byte[byteCount]))));
  }

  @Test
  void forgottenTaskEndsLostAndUnstoredTaskFollowsTheResentState() {
    TaskRecord known = client.submitTask();
    TaskRecord forgotten = client.submitTask();
    publishValue("rate", 1);
    client.takeMessages();
    TaskRecord unstored = client.submitTask();

    restoreCoordinator(known.submitSequence, known);

    assertThat(Stream.of(known, forgotten, unstored).map(TaskRecord::getState))
        .containsExactly(TaskState.QUEUED, TaskState.LOST, TaskState.QUEUED);
    assertThat(client.takeMessages())
        .map(message -> message.getMessageCase().name())
        .containsExactly("DEFINE", "PUBLISH", "SUBMIT", "OUTCOME_ACK");
  }

  @Test
  void repeatedOutcomeIsAcknowledgedAndNotDelivered() {
    TaskRecord task = client.runTask();
    client.reads.discardOutcome(task);
    client.takeMessages();

    restoreCoordinator(task.submitSequence, task);
    client.endTask(task.number, State.STATE_COMPLETED);

    assertThat(client.table.listChannel()).isEmpty();
    assertThat(client.takeAcks()).containsExactly(task.number);
  }

  @Test
  void repliesToCallsFromBeforeTheRestoreAreNotSent() {
    TaskRecord task = client.submitTask();
    client.takeMessages();
    for (long number = 1; number <= 2; number++) {
      client.sendEvent(
          ClientEvent.newBuilder()
              .setTask(task.number)
              .setCall(Call.newBuilder().setAttemptId(9).setNumber(number)));
    }
    client.core.calls.answerCall(client.calls.get(0), ByteString.EMPTY);

    restoreCoordinator(task.submitSequence, task);
    client.core.calls.answerCall(client.calls.get(1), ByteString.EMPTY);

    assertThat(client.takeMessages()).isNotEmpty().noneMatch(ClientMessage::hasReply);
  }

  @Test
  void repeatedOutcomeOfANamedBatchWaitsForTheNextRun() {
    TaskRecord task = client.runTask();
    client.reads.discardOutcome(task);
    client.takeMessages();
    restoreCoordinator(task.submitSequence, task);
    TaskOutcome outcome = TaskOutcome.newBuilder().setState(State.STATE_COMPLETED).build();

    client.endTask(task.number, outcome, /* inNamedBatch= */ true);
    assertThat(client.takeAcks()).isEmpty();

    assertThat(client.reads.adoptUnacknowledged(task.number).isDone()).isFalse();
    assertThat(client.takeMessages()).map(ClientMessage::getRedeliver).contains(task.number);
  }

  @Test
  void forgottenKillIsRequestedAgain() {
    TaskRecord task = client.submitTask();
    client.submits.requestStop(task, StopSpec.newBuilder().setKill(true).build());
    client.takeMessages();

    restoreCoordinator(task.submitSequence, task);

    assertThat(client.takeMessages())
        .filteredOn(ClientMessage::hasStop)
        .map(message -> message.getStop().getSpec().getKill())
        .containsExactly(true);
  }

  @Test
  void helloReportsTheRestoreUntilTheResentStateIsStored() {
    restoreCoordinator(0);

    client.reopenStream();

    assertThat(client.takeFrames())
        .filteredOn(ClientFrame::hasHello)
        .map(frame -> frame.getHello().getRestoreUnfinished())
        .containsExactly(true);
  }

  @Test
  void blackboardValueThatNeitherEndHasFailsTheSession() {
    long sequence = publishValue("model", (int) StoredSessionState.MAX_BLACKBOARD_BYTES);
    client.takeMessages();

    restoreCoordinator(sequence);
    assertThat(client.core.getFailure()).isNull();

    restoreCoordinator(sequence - 1);
    assertThat(client.core.getFailure()).hasMessageContaining("lacks blackboard values");
  }
}
