package dev.pumphouse.coordinator.core;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.proto.BatchCheckpointPage;
import dev.pumphouse.proto.BatchCheckpointQuery;
import dev.pumphouse.proto.BatchSpec;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.OutcomeAck;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskAttributes;
import org.junit.jupiter.api.Test;

/** What lets a new client take over a named session's work. */
class RedeployTest {
  private final Cluster cluster = new Cluster();
  private final FakeAgent agent = cluster.connectAgent("one", 1);
  private final FakeClient client = cluster.connectClient("service");

  @Test
  void snapshotKeepsBatchKeysAndUndeliveredFlags() {
    long definition =
        client.addDefinition(
            Definition.newBuilder()
                .setName("row")
                .setBatch(BatchSpec.newBuilder().setId(1).setName("rows")));
    client.send(
        ClientMessage.newBuilder()
            .setSubmit(
                Submit.newBuilder()
                    .setTask(10)
                    .setDefinition(definition)
                    .addArguments(ByteString.EMPTY)
                    .setAttributes(TaskAttributes.newBuilder().setBatchKey(-42))));
    agent.completeTask("row");
    client.send(
        ClientMessage.newBuilder()
            .setOutcomeAck(OutcomeAck.newBuilder().addTasks(10).setUndelivered(true)));
    cluster.compactJournal();
    cluster.restartAfter(1000);

    BatchCheckpointPage page =
        cluster.callAdminApi(
            admin ->
                admin.getBatchCheckpoint(
                    BatchCheckpointQuery.newBuilder()
                        .setSession(client.session)
                        .setBatch("rows")
                        .build()));
    assertThat(page.getKeysList()).containsExactly(-42L);
    assertThat(page.getStates().toByteArray())
        .containsExactly(State.STATE_COMPLETED_VALUE | Protocol.UNDELIVERED_STATE_FLAG);
  }

  @Test
  void waitingClientLetsADisconnectedHolderReconnectFirst() {
    FakeClient successor = new FakeClient(cluster, "successor", "service");
    successor.getHelloBuilder().setWaitsForSession(true);
    client.disconnect();

    successor.connect();
    assertThat(successor.session).isZero();
    cluster.advanceTime(5000);
    successor.connect();
    assertThat(successor.session).isEqualTo(client.session);
  }
}
