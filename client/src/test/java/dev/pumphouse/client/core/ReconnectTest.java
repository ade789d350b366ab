package dev.pumphouse.client.core;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.State;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ReconnectTest {
  private final TestSession client = TestSession.openNamed();

  private List<Long> takeSubmittedNumbers() {
    return client.takeMessages().stream()
        .map(ClientMessage::getSubmit)
        .flatMap(
            submit ->
                LongStream.range(submit.getTask(), submit.getTask() + submit.getArgumentsCount())
                    .boxed())
        .toList();
  }

  @Test
  void helloOfANewStreamNamesTheSessionAndTheLastOutcome() {
    client.runTask();
    client.takeMessages();

    client.reopenStream();

    assertThat(client.takeFrames())
        .map(ClientFrame::getHello)
        .map(hello -> List.of(hello.getSession(), hello.getOutcomesReceived()))
        .containsExactly(List.of(7L, 1L));
  }

  @Test
  void onlyUnstoredSubmitsAreResentAndOnlyAfterTheWelcome() {
    TaskRecord stored = client.submitTask();
    TaskRecord lostInTransit = client.submitTask();
    client.takeFrames();
    client.reopenStream();
    TaskRecord queued = client.submitTask();
    assertThat(client.takeFrames()).allMatch(ClientFrame::hasHello);

    client.sendWelcome(stored.submitSequence);

    assertThat(client.core.isStored(stored.submitSequence)).isTrue();
    assertThat(client.core.isStored(lostInTransit.submitSequence)).isFalse();
    assertThat(takeSubmittedNumbers()).containsExactly(lostInTransit.number, queued.number);
  }

  @Test
  void storedCloseIsRepeatedSinceTheNewHelloAttachedAgain() {
    client.session.close();
    long closeSequence = client.takeFrames().get(0).getSequence();

    client.reopenStream();
    client.sendWelcome(closeSequence);

    assertThat(client.takeMessages()).map(ClientMessage::hasClose).containsExactly(true);
  }

  @Test
  void repeatedCallGetsTheFirstReplyAndRunsNoHandler() {
    ClientEvent.Builder call =
        ClientEvent.newBuilder()
            .setTask(client.submitTask().number)
            .setCall(Call.newBuilder().setAttemptId(1).setNumber(1).setTimeoutMillis(500));
    client.sendEvent(call);
    assertThat(client.core.calls.claimCall(client.calls.get(0))).isTrue();
    client.core.calls.answerCall(client.calls.get(0), ByteString.copyFromUtf8("reply"));
    client.takeMessages();

    client.sendEvent(call);

    assertThat(client.calls).hasSize(1);
    assertThat(client.takeMessages())
        .map(message -> message.getReply().getValue().toStringUtf8())
        .containsExactly("reply");
  }

  @Test
  void idleStreamGetsAHeartbeatAfterTheInterval() {
    client.nowMillis += TestSession.HEARTBEAT_MILLIS - 1;
    client.core.tick();
    assertThat(client.takeFrames()).isEmpty();

    client.nowMillis++;
    client.core.tick();
    assertThat(client.takeFrames()).hasSize(1);
  }

  @Test
  void lateEventsDoNotChangeAnEndedTask() {
    TaskRecord task = client.runTask();

    client.sendEvent(ClientEvent.newBuilder().setTask(task.number).setStarted(1));
    client.endTask(task.number, State.STATE_FAILED);

    assertThat(task.getState()).isEqualTo(TaskState.COMPLETED);
    assertThat(client.table.listChannel()).containsExactly(task);
  }
}
