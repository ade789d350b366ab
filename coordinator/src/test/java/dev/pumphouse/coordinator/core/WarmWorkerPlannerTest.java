package dev.pumphouse.coordinator.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.AgentSpec;
import java.util.List;
import org.junit.jupiter.api.Test;

class WarmWorkerPlannerTest {
  private final Cluster cluster = new Cluster();

  private FakeAgent connectAgent(String name, int slotCount) {
    FakeAgent agent =
        new FakeAgent(
            cluster,
            AgentSpec.newBuilder()
                .setId(name)
                .setName(name)
                .setSlots(slotCount)
                .addCapabilities(Capabilities.WARM_WORKERS)
                .build());
    agent.connect();
    return agent;
  }

  private FakeClient connectClient(int minWarmWorkers) {
    FakeClient client = new FakeClient(cluster, "client", "service");
    client.getProfileBuilder().setMinWarmWorkers(minWarmWorkers);
    client.connect();
    return client;
  }

  private static List<Integer> listShares(FakeAgent agent) {
    return agent.instructions.stream()
        .filter(AgentInstruction::hasKeepWarm)
        .map(instruction -> instruction.getKeepWarm().getWorkerCount())
        .toList();
  }

  @Test
  void sharesFollowTheAgentsThatCanKeepThem() {
    FakeAgent withoutCapability = cluster.connectAgent("old", 8);
    FakeAgent small = connectAgent("small", 1);
    connectClient(6);
    FakeAgent large = connectAgent("large", 4);
    small.disconnect();
    FakeAgent late = connectAgent("late", 4);

    assertThat(listShares(withoutCapability)).isEmpty();
    assertThat(listShares(small)).containsExactly(2);
    assertThat(listShares(large)).containsExactly(4, 6, 3);
    assertThat(listShares(late)).containsExactly(3);
  }

  @Test
  void tasksGoToWarmWorkersBeforeTheLeastLoadedAgent() {
    FakeAgent warm = connectAgent("warm", 4);
    FakeAgent cold = cluster.connectAgent("cold", 4);
    connectClient(2).submitTasks("a", "b", "c");

    assertThat(warm.listTaskNames()).containsExactly("a", "b");
    assertThat(cold.listTaskNames()).containsExactly("c");
  }

  @Test
  void sharesReturnAfterARestartAndEndWithTheLease() {
    FakeAgent agent = connectAgent("one", 2);
    FakeClient client = connectClient(2);
    client.submitTasks("long");
    cluster.restartAfter(1000);
    agent.connect();
    client.connect();
    client.close();

    assertThat(listShares(agent)).containsExactly(2, 2, 0);
  }
}
