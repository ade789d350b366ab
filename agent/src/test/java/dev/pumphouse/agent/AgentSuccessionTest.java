package dev.pumphouse.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.worker.attempt.AttemptStartFile;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AgentSuccessionTest {
  private static final String IDENTITY = "a".repeat(64);

  @TempDir Path directory;

  /** Returns the id of an agent with three slots, of which two have started attempts. */
  private String runAgent(int startCount) throws IOException {
    AgentSuccession agent = new AgentSuccession(directory, IDENTITY);
    try (AttemptStartFile starts = new AttemptStartFile()) {
      starts.open(agent.createStartFile(3));
      agent.commit();
      for (int attemptId = 1; attemptId <= startCount; attemptId++) {
        starts.recordStart(attemptId % 2 * 2, attemptId);
      }
    }
    return agent.agentId;
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 5000}) // Written with system calls, and through the mapping.
  void successorReadsTheLastStartOfEachSlot(int startCount) throws IOException {
    String agentId = runAgent(startCount);

    AgentSuccession successor = new AgentSuccession(directory, IDENTITY);

    assertThat(successor.predecessorId).isEqualTo(agentId);
    assertThat(successor.readLastStartedAttempts())
        .containsExactly((long) startCount, 0L, startCount - 1L);
  }

  @Test
  void startsAreUnknownAfterARebootOrInACopy() throws IOException {
    var unused = runAgent(4);

    assertThat(new AgentSuccession(directory, "b".repeat(64)).readLastStartedAttempts()).isEmpty();
    assertThat(new AgentSuccession(directory, "").readLastStartedAttempts()).isEmpty();
  }

  @Test
  void agentThatNeverJoinedIsNotThePredecessor() throws IOException {
    String agentId = runAgent(4);
    var unused = new AgentSuccession(directory, IDENTITY).createStartFile(3);

    AgentSuccession successor = new AgentSuccession(directory, IDENTITY);

    assertThat(successor.predecessorId).isEqualTo(agentId);
    assertThat(successor.readLastStartedAttempts()).containsExactly(4L, 0L, 3L);
    successor.commit();
    assertThat(directory.toFile().list()).containsExactly("agent.id");
  }
}
