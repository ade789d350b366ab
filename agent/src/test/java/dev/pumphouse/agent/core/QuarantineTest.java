package dev.pumphouse.agent.core;

import static dev.pumphouse.agent.core.AgentFixture.newReusableProfile;
import static dev.pumphouse.proto.StartFailure.START_FAILURE_HOST;
import static dev.pumphouse.proto.StartFailure.START_FAILURE_NONE;
import static dev.pumphouse.proto.StartFailure.START_FAILURE_TASK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.agent.core.ports.WorkerExit;
import dev.pumphouse.proto.LeaseSettings;
import dev.pumphouse.proto.ToAgentFrame;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A probe decides whether a failure to start belongs to the task or to the host. */
class QuarantineTest {
  private final AgentFixture agent = new AgentFixture();

  @BeforeEach
  void openSession() {
    agent.holdsProbes = true;
    agent.openSession(newReusableProfile());
    receiveWelcome(/* leaseMillis= */ 3_600_000);
  }

  private void receiveWelcome(long leaseMillis) {
    agent.core.onFrame(
        ToAgentFrame.newBuilder()
            .setWelcome(LeaseSettings.newBuilder().setLeaseMillis(leaseMillis))
            .build());
  }

  /** Worker {@code number} is to run attempt {@code number}, and cannot be spawned. */
  private void failWorkerStart(int number) {
    agent.assignAttempts(number);
    agent.assertEffects("worker " + number + ": start", "worker " + number + ": RUN " + number);
    agent.getWorker(number).exit(new WorkerExit(0, "no space left", /* stale= */ false));
  }

  private void enterQuarantine() {
    failWorkerStart(1);
    agent.assertEffects("probe");
    agent.finishProbe("disk full");
    agent.assertEffects("attempt 1: FAILED");
  }

  @Test
  void failedProbeQuarantinesTheAgentUntilAProbePasses() {
    enterQuarantine();
    assertThat(agent.getStartFailure(1)).isEqualTo(START_FAILURE_HOST);
    assertThat(agent.reportedQuarantineReason).isEqualTo("disk full");

    for (long intervalMillis : new long[] {1000, 1000, 2000, 4000, 8000, 10_000, 10_000}) {
      agent.advanceClock(intervalMillis - 1);
      agent.assertNoEffects();
      agent.advanceClock(1);
      agent.assertEffects("probe");
      assertThat(agent.reportedQuarantineReason).isEqualTo("disk full");
      agent.finishProbe("disk full");
    }
    agent.advanceClock(10_000);
    agent.assertEffects("probe");
    agent.finishProbe("");
    agent.advanceClock(60_000);

    agent.assertNoEffects();
    assertThat(agent.reportedQuarantineReason).isEmpty();
  }

  @Test
  void startFailureOnAWorkingHostBelongsToTheTask() {
    failWorkerStart(1);
    agent.assertEffects("probe");
    agent.finishProbe("");

    agent.assertEffects("attempt 1: FAILED");
    assertThat(agent.getStartFailure(1)).isEqualTo(START_FAILURE_TASK);
    assertThat(agent.reportedQuarantineReason).isEmpty();
  }

  @Test
  void crashOfAStartedTaskIsNoStartFailure() {
    agent.assignAttempts(1);
    agent.getWorker(1).sendReady();
    agent.getWorker(1).exit(1);

    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "attempt 1: FAILED");
    assertThat(agent.getStartFailure(1)).isEqualTo(START_FAILURE_NONE);
  }

  @Test
  void failureDuringAProbeWaitsForTheNextProbe() {
    failWorkerStart(1);
    agent.assertEffects("probe");
    failWorkerStart(2);

    agent.finishProbe("");
    agent.assertEffects("probe", "attempt 1: FAILED");
    agent.finishProbe("disk full");

    agent.assertEffects("attempt 2: FAILED");
    assertThat(agent.getStartFailure(2)).isEqualTo(START_FAILURE_HOST);
  }

  @Test
  void probeThatHangsQuarantinesTheAgentAndIsNotRepeated() {
    failWorkerStart(1);
    agent.assertEffects("probe");

    agent.advanceClock(30_000);
    agent.assertEffects("attempt 1: FAILED");
    agent.advanceClock(60_000);

    agent.assertNoEffects();
    assertThat(agent.getStartFailure(1)).isEqualTo(START_FAILURE_HOST);
    assertThat(agent.reportedQuarantineReason).contains("has not finished within 30s");
  }

  @Test
  void embeddedAgentFailsItsTasksOnceItsHostHasFailedForTenSeconds() {
    receiveWelcome(/* leaseMillis= */ 0);
    enterQuarantine();

    agent.advanceClock(10_001);
    agent.assertEffects("probe");
    assertThat(agent.reportedQuarantineReason).isEmpty();
    failWorkerStart(2);
    agent.finishProbe("disk full");

    agent.assertEffects("attempt 2: FAILED");
    assertThat(agent.getStartFailure(2)).isEqualTo(START_FAILURE_TASK);
  }
}
