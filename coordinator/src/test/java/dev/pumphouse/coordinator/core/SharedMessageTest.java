package dev.pumphouse.coordinator.core;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.BatchSpec;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.OutcomeBatch;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskAttributes;
import dev.pumphouse.proto.TaskOutcome;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Messages that are about several tasks. */
class SharedMessageTest {
  private static final TaskOutcome COMPLETED =
      TaskOutcome.newBuilder().setState(State.STATE_COMPLETED).build();

  private final Cluster cluster = new Cluster();
  private final FakeAgent agent = cluster.connectAgent("one", 1);
  private final FakeClient client = cluster.connectClient("named");

  private void prefetchTasks() {
    client.submitMany(Options.newBuilder(), "tiny", 20);
    agent.completeQuickly("tiny");
    agent.completeQuickly("tiny");
    client.acknowledgeAllOutcomes();
    client.events.clear();
  }

  /** Builds the outcomes of the agent's next attempts, with these values. */
  private OutcomeBatch.Builder takeOutcomes(TaskOutcome shared, String... values) {
    OutcomeBatch.Builder outcomes = OutcomeBatch.newBuilder().setShared(shared);
    for (String value : values) {
      outcomes
          .addIds(agent.heldAttempts.remove(0).attemptId())
          .addValues(ByteString.copyFromUtf8(value))
          .addMicros(5);
    }
    return outcomes;
  }

  private static Stream<OutcomeBatch> streamOutcomes(FakeClient client) {
    return client.events.stream()
        .filter(ClientEvent::hasFinished)
        .map(event -> event.getFinished().getOutcomes());
  }

  private static List<String> decodeValues(OutcomeBatch outcomes) {
    return outcomes.getValuesList().stream().map(ByteString::toStringUtf8).toList();
  }

  @Test
  void tasksThatCompleteTogetherAreSentInOneEventAndEachIsStored() {
    prefetchTasks();

    agent.send(AgentMessage.newBuilder().setOutcomes(takeOutcomes(COMPLETED, "a", "b", "c")));
    assertThat(streamOutcomes(client).map(SharedMessageTest::decodeValues))
        .containsExactly(List.of("a", "b", "c"));
    List<Long> tasks =
        streamOutcomes(client).flatMap(outcomes -> outcomes.getIdsList().stream()).toList();

    cluster.restartAfter(0);
    FakeClient successor = cluster.connectClient("named");
    assertThat(streamOutcomes(successor).flatMap(outcomes -> decodeValues(outcomes).stream()))
        .containsExactly("a", "b", "c");
    assertThat(streamOutcomes(successor).flatMap(outcomes -> outcomes.getIdsList().stream()))
        .isEqualTo(tasks);
  }

  private void prefetchBatchInputs() {
    long definition =
        client.addDefinition(
            Definition.newBuilder().setName("input").setBatch(BatchSpec.newBuilder().setId(1)));
    client.submitTogether(definition, 0, 40);
    agent.completeQuickly("input");
    agent.completeQuickly("input");
    cluster.advanceTime(100);
    client.acknowledgeAllOutcomes();
    client.events.clear();
  }

  @Test
  void outcomesOfABusyBatchAreSentWithTheirCommit() {
    prefetchBatchInputs();

    agent.send(AgentMessage.newBuilder().setOutcomes(takeOutcomes(COMPLETED, "a", "b")));

    assertThat(streamOutcomes(client).map(SharedMessageTest::decodeValues))
        .containsExactly(List.of("a", "b"));
  }

  @Test
  void lastOutcomeOfABatchIsSentImmediatelyEvenInABusySession() {
    client.submitMany(Options.newBuilder().addLabels("gpu=true"), "stuck", 1000);
    prefetchBatchInputs();

    while (!agent.heldAttempts.isEmpty()) {
      agent.completeQuickly("input");
    }

    assertThat(streamOutcomes(client).mapToInt(OutcomeBatch::getIdsCount).sum()).isEqualTo(38);
  }

  @Test
  void failureInABusyBatchIsSentImmediately() {
    prefetchBatchInputs();

    agent.completeQuickly("input");
    agent.failTask("input");

    assertThat(streamOutcomes(client).map(outcomes -> outcomes.getShared().getState()))
        .containsExactly(State.STATE_COMPLETED, State.STATE_FAILED);
  }

  @Test
  void eachFailureIsSentInItsOwnEvent() {
    prefetchTasks();
    TaskOutcome failed = TaskOutcomes.of(State.STATE_FAILED, Cause.CAUSE_EXCEPTION, "it broke");

    agent.send(AgentMessage.newBuilder().setOutcomes(takeOutcomes(failed, "a", "b")));

    assertThat(streamOutcomes(client).map(OutcomeBatch::getShared)).containsExactly(failed, failed);
  }

  @Test
  void outcomeBatchWithUnequalColumnsIsRejectedEntirely() {
    prefetchTasks();

    agent.send(
        AgentMessage.newBuilder()
            .setOutcomes(
                takeOutcomes(COMPLETED, "a").addIds(agent.heldAttempts.get(0).attemptId())));

    assertThat(agent.rejection).hasMessageContaining("one entry in values and in micros");
    assertThat(streamOutcomes(client)).isEmpty();
  }

  @Test
  void submitWithNoArgumentIsRejected() {
    long definition = client.addDefinition(Definition.newBuilder());

    client.send(
        ClientMessage.newBuilder()
            .setSubmit(Submit.newBuilder().setTask(definition + 1).setDefinition(definition)));

    assertThat(client.rejection).hasMessageContaining("one argument for each task");
  }

  @Test
  void submitThatWouldMultiplyLargeAttributesIsRejected() {
    long definition = client.addDefinition(Definition.newBuilder());
    Submit.Builder submit =
        Submit.newBuilder()
            .setTask(definition + 1)
            .setDefinition(definition)
            .setAttributes(TaskAttributes.newBuilder().setName("x".repeat(100_000)))
            .addAllArguments(Collections.nCopies(3000, ByteString.EMPTY));

    client.send(ClientMessage.newBuilder().setSubmit(submit));

    assertThat(client.rejection).hasMessageContaining("too large");
  }

  @Test
  void inputsAreRejectedTogetherIfALaterOneIsStillOpen() {
    long definition =
        client.addDefinition(
            Definition.newBuilder().setBatch(BatchSpec.newBuilder().setId(1).setName("files")));
    client.submitInput(definition, 0, "read");
    client.submitInput(definition, 1, "open");
    agent.completeTask("read");
    client.acknowledgeOutcome("read");

    client.submitTogether(definition, 0, 2);

    assertThat(client.rejection).hasMessageContaining("only after its outcome was acknowledged");
    assertThat(cluster.callAdminApi(AdminApi::getStatus).getCounts().getQueued()).isZero();
  }
}
