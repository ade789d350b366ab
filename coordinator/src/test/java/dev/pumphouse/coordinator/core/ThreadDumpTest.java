package dev.pumphouse.coordinator.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.TaskQuery;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ThreadDumpTest {
  private final Cluster cluster = new Cluster();
  private final FakeClient client = cluster.connectClient();
  private final FakeAgent agent =
      new FakeAgent(
          cluster,
          AgentSpec.newBuilder()
              .setId("one")
              .setName("one")
              .setSlots(1)
              .addCapabilities(Capabilities.THREAD_DUMPS)
              .build());
  private final List<String> answers = new ArrayList<>();

  private void requestDump(String name) {
    TaskQuery query = TaskQuery.newBuilder().setId(client.getTaskId(name)).build();
    cluster.runTransaction(
        core ->
            core.getAdminApi()
                .requestThreadDump(
                    query,
                    dump -> answers.add(dump.getText()),
                    rejection -> answers.add(rejection.getMessage())));
  }

  @Test
  void everyRequestGetsOneAnswer() {
    agent.connect();
    client.submitTasks("running", "queued");
    assertThatThrownBy(() -> requestDump("queued"))
        .hasMessageEndingWith("it is queued: the one slot that could run it is busy");

    requestDump("running");
    requestDump("running");
    assertThat(agent.instructions).filteredOn(AgentInstruction::hasDumpThreads).hasSize(1);
    agent.send(agent.newMessageBuilder("running").setThreadDump("main"));
    requestDump("running");
    cluster.advanceTime(5100);
    requestDump("running");
    agent.disconnect();

    assertThat(answers)
        .map(answer -> answer.split(":", -1)[0])
        .containsExactly(
            "main",
            "main",
            "the task's worker did not answer within 5s",
            "the task's agent has disconnected");
  }
}
