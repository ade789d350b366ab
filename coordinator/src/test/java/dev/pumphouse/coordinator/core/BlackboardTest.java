package dev.pumphouse.coordinator.core;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.AgentInstruction.InstructionCase;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Publish;
import org.junit.jupiter.api.Test;

/** Which agents receive a session's blackboard, and when. */
class BlackboardTest {
  private final Cluster cluster = new Cluster();
  private final FakeClient client = cluster.connectClient();
  private final FakeAgent agent = cluster.connectAgent("one", 1);

  private void publishValue(String value) {
    client.send(
        ClientMessage.newBuilder()
            .setPublish(
                Publish.newBuilder().setKey("key").setValue(ByteString.copyFromUtf8(value))));
  }

  private void reconnectListingSession() {
    agent.instructions.clear();
    agent.listedSessions.add(client.session);
    agent.connect();
  }

  @Test
  void agentWithNoTaskOfAListedSessionReceivesNothingOfThatSession() {
    publishValue("before the hello");

    reconnectListingSession();
    publishValue("after the hello");

    assertThat(agent.instructions).isEmpty();
  }

  @Test
  void agentThatReconnectsWithATaskReceivesTheBlackboardAndItsChanges() {
    client.submitTasks("task");
    agent.disconnect();
    publishValue("while disconnected");

    reconnectListingSession();
    publishValue("after the hello");

    assertThat(agent.instructions)
        .filteredOn(AgentInstruction::hasPublish)
        .extracting(instruction -> instruction.getPublish().getValue().toStringUtf8())
        .containsExactly("while disconnected", "after the hello");
  }

  @Test
  void agentThatReconnectsWithIdleWorkersReceivesTheBlackboardBeforeItsNextTask() {
    client.submitTasks("first");
    agent.completeTask("first");
    reconnectListingSession();
    publishValue("while idle");

    client.submitTasks("second");

    assertThat(agent.instructions)
        .extracting(AgentInstruction::getInstructionCase)
        .containsExactly(
            InstructionCase.PUBLISH,
            InstructionCase.KEYS,
            InstructionCase.DEFINE,
            InstructionCase.ASSIGN);
  }

  @Test
  void closeWaitsForAnAgentThatReconnectedWithIdleWorkers() {
    client.submitTasks("task");
    agent.completeTask("task");
    reconnectListingSession();

    client.close();

    assertThat(agent.instructions).anyMatch(AgentInstruction::hasDropSession);
    assertThat(client.events).noneMatch(ClientEvent::hasClosed);
    agent.send(AgentMessage.newBuilder().setSessionDropped(client.session));
    assertThat(client.events).anyMatch(ClientEvent::hasClosed);
  }
}
