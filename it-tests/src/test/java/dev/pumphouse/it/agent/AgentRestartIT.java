package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.blockForever;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ExecutionLog;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Sessions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AgentRestartIT {
  private static final int TASK_COUNT = 6000;
  private static final int FATAL_INPUT = 4000;

  @Test
  void killedAgentLosesOnlyStartedTasksEvenIfItsNextStartFails(@TempDir Path directory)
      throws IOException {
    ExecutionLog log = ExecutionLog.create(directory, "executions");
    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house = cluster.connect(Sessions.createReusingBuilder(1))) {
      Program agent = cluster.startAgent("restarted", 1);
      long agentPid = agent.getPid();
      Batch<Integer, Integer> batch =
          house.map(
              Sessions.listIntegers(TASK_COUNT),
              (runtime, input) -> {
                log.append(input);
                if (input == FATAL_INPUT) {
                  ProcessHandle.of(agentPid).orElseThrow().destroyForcibly();
                  blockForever();
                }
                return input;
              });
      CompletableFuture<List<String>> lostInputs =
          CompletableFuture.supplyAsync(
              () ->
                  batch.stream()
                      .filter(outcome -> outcome.state() != TaskState.COMPLETED)
                      .map(outcome -> outcome.input().toString())
                      .toList());
      assertThat(agent.awaitExitCode()).isEqualTo(128 + 9);

      Path data = cluster.getAgentDataDirectory("restarted");
      String killedAgentId = Files.readString(data.resolve("agent.id"));
      // The coordinator rejects a client's ticket for an agent.
      assertThat(cluster.runCliCommand("agent", "--data", data).awaitExitCode()).isNotZero();
      assertThat(data.resolve("agent.id")).hasContent(killedAgentId);
      cluster.startAgent("restarted", 1);

      assertThat(lostInputs.join()).contains(Integer.toString(FATAL_INPUT));
      // With no retries, every input ran exactly once: so each lost task had started.
      assertThat(log.readLines()).hasSize(TASK_COUNT).doesNotHaveDuplicates();
    }
  }
}
