package dev.pumphouse.agent.core;

import static dev.pumphouse.agent.core.AgentFixture.PREFETCH_TIMEOUT_MILLIS;
import static dev.pumphouse.agent.core.AgentFixture.newReusableProfile;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/**
 * An attempt returns to the coordinator only once its worker has confirmed that it is unstarted.
 */
class RevocationTest {
  private final AgentFixture agent = new AgentFixture();

  @Test
  void prefetchedAttemptsAreRequeuedAfterTheirTimeout() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.advanceClock(PREFETCH_TIMEOUT_MILLIS);
    agent.assertNoEffects();
    agent.advanceClock(1);
    agent.assertEffects("worker 1: REVOKE");
    worker.sendRevoked(2);
    agent.assertEffects("requeue all but 1");
  }

  @Test
  void attemptThatStartsDuringTheRevocationStaysOnItsAgent() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.advanceClock(PREFETCH_TIMEOUT_MILLIS + 1);
    worker.sendResult(1);
    worker.sendRevoked(1);

    agent.assertEffects("worker 1: REVOKE", "attempt 1: COMPLETED", "requeue all but 2");
  }

  @Test
  void assignmentThatCrossesTheRevocationNeverStarts() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.advanceClock(PREFETCH_TIMEOUT_MILLIS + 1);
    agent.assignAttempts(4);
    worker.sendRevoked(2);
    agent.assignAttempts(5); // The coordinator has not yet seen the requeue.
    agent.assertEffects("worker 1: REVOKE", "requeue all but 1");
    agent.assignAttempts(6);
    agent.assertEffects("worker 1: RUN 6");
  }

  @Test
  void crashDuringTheRevocationCompletesIt() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.advanceClock(PREFETCH_TIMEOUT_MILLIS + 1);
    worker.exit(1);

    agent.assertEffects(
        "worker 1: REVOKE",
        "worker 2: start",
        "worker 2: RUN 2",
        "attempt 1: FAILED",
        "requeue all but 2");
  }

  @Test
  void drainRequeuesEvenTheFirstAttemptIfItIsUnstarted() {
    agent.openSession(newReusableProfile());
    agent.assignAttempts(1);

    agent.core.drain();
    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "worker 1: REVOKE");
    agent.getWorker(1).sendRevoked(1);
    agent.assertEffects("requeue all");
    assertThat(agent.core.isIdle()).isTrue();
  }

  @Test
  void abortLosesOnlyTheRunningAttempt() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.core.abort();
    worker.sendRevoked(2);
    agent.assertEffects("worker 1: REVOKE", "worker 1: kill");
    worker.exit(137);
    agent.assertEffects("attempt 1: LOST", "requeue all");
  }
}
