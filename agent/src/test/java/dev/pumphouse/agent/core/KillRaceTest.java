package dev.pumphouse.agent.core;

import static dev.pumphouse.agent.core.AgentFixture.newReusableProfile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Hook;
import dev.pumphouse.proto.Options;
import dev.pumphouse.worker.attempt.Attempt.ResultKind;
import org.junit.jupiter.api.Test;

/** A kill, a timeout or a cancel ends only its own attempt, whatever the worker does meanwhile. */
class KillRaceTest {
  private static final Hook HOOK = Hook.newBuilder().setScript("hook();").build();

  private final AgentFixture agent = new AgentFixture();

  private static Definition.Builder newDefinitionWithTimeout(long timeoutMillis) {
    return Definition.newBuilder().setOptions(Options.newBuilder().setTimeoutMillis(timeoutMillis));
  }

  @Test
  void killWaitsForTheRevocationAndPrefetchedAttemptsMoveToANewWorker() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.killAttempt(1);
    agent.assertEffects("worker 1: REVOKE");
    worker.sendRevoked(2);
    agent.assertEffects("worker 1: kill");
    worker.exit(137);
    agent.assertEffects(
        "worker 2: start", "worker 2: RUN 2", "worker 2: RUN 3", "attempt 1: KILLED");
  }

  @Test
  void killOfAnAttemptThatHasJustEndedDoesNotHitTheNext() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.killAttempt(1);
    agent.advanceClock(10);
    agent.assertEffects("worker 1: REVOKE");
    worker.sendResult(1);
    worker.sendRevoked(1); // Attempt 2 has started.
    agent.advanceClock(5000);
    agent.assertEffects("worker 1: RUN 3", "attempt 1: COMPLETED");
    worker.sendResult(2);
    agent.assertEffects("attempt 2: COMPLETED");
  }

  @Test
  void timeoutOfAnAttemptThatHasJustEndedDoesNotHitTheNext() {
    agent.openSession(newReusableProfile(), newDefinitionWithTimeout(100));
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.advanceClock(100);
    agent.assertEffects("worker 1: REVOKE with stack trace");
    worker.sendResult(1);
    worker.sendRevoked(1, "\tat Second.run\n");
    agent.advanceClock(99);
    agent.assertEffects("worker 1: RUN 3", "attempt 1: COMPLETED");
    worker.sendResult(2);
    agent.assertEffects("attempt 2: COMPLETED");
  }

  @Test
  void timeoutReportsWhereTheAttemptWasBlocked() {
    agent.openSession(newReusableProfile(), newDefinitionWithTimeout(100));
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.advanceClock(99);
    agent.assertNoEffects();
    agent.advanceClock(1);
    worker.sendRevoked(2, "\tat First.run\n");
    agent.assertEffects("worker 1: REVOKE with stack trace", "worker 1: kill");
    worker.exit(137);
    agent.assertEffects(
        "worker 2: start", "worker 2: RUN 2", "worker 2: RUN 3", "attempt 1: TIMED_OUT");
    assertThat(agent.getFailure(1).getStack()).isEqualTo("stuck in:\n\tat First.run\n");
  }

  @Test
  void workerThatIsBeingKilledGetsNoNewAttemptEvenIfItsResultArrives() {
    agent.openSession(newReusableProfile());
    agent.assignAttempts(1);
    FakeWorker worker = agent.getWorker(1);
    worker.sendReady();

    agent.killAttempt(1);
    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "worker 1: kill");
    worker.sendResult(1);
    agent.assignAttempts(2);
    agent.assertEffects("attempt 1: COMPLETED");
    worker.exit(137);
    agent.assertEffects("worker 2: start", "worker 2: RUN 2");
  }

  @Test
  void workerThatDoesNotAnswerTheRevocationIsKilledAfterASecond() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.killAttempt(1);
    agent.advanceClock(1000);
    agent.assertEffects("worker 1: REVOKE");
    agent.advanceClock(1);
    agent.assertEffects("worker 1: kill");
    worker.exit(137);
    agent.assertEffects(
        "worker 2: start", "worker 2: RUN 2", "worker 2: RUN 3", "attempt 1: KILLED");
  }

  @Test
  void killOfAPrefetchedAttemptDoesNotHitTheRunningOne() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.killAttempt(2);
    agent.assertEffects("worker 1: REVOKE");
    worker.sendRevoked(2);
    agent.assertEffects("worker 1: RUN 3", "attempt 2: KILLED");
  }

  @Test
  void prefetchedAttemptThatStartsBeforeItsRevocationIsKilled() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    agent.killAttempt(2);
    worker.sendResult(1);
    agent.assertEffects("worker 1: REVOKE", "attempt 1: COMPLETED");
    worker.sendRevoked(1);
    agent.assertEffects("worker 1: kill");
    worker.exit(137);
    agent.assertEffects("worker 2: start", "worker 2: RUN 3", "attempt 2: KILLED");
  }

  @Test
  void cancelDuringInitEndsTheAttemptWithoutWaitingForTheHook() {
    agent.openSession(newReusableProfile().setInit(HOOK));
    agent.assignAttempts(1, 2);
    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "worker 1: RUN 2");

    agent.cancelAttempt(1);
    agent.assertEffects("worker 1: CANCEL 1");
    agent.getWorker(1).sendWithdrawn();
    agent.assertEffects(
        "worker 1: kill", "worker 2: start", "worker 2: RUN 2", "attempt 1: CANCELLED");
    agent.getWorker(1).exit(137);
    agent.assertNoEffects();
  }

  @Test
  void cancelDuringResetRetiresTheWorker() {
    agent.openSession(newReusableProfile().setReset(HOOK));
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();
    worker.sendResult(1);

    agent.cancelAttempt(2);
    agent.assertEffects("worker 1: CANCEL 2", "attempt 1: COMPLETED");
    worker.sendWithdrawn();
    agent.assertEffects(
        "worker 1: close pipe", "worker 2: start", "worker 2: RUN 3", "attempt 2: CANCELLED");
  }

  @Test
  void cancelThatCrossesTheEndOfInitIsLeftToTheTask() {
    agent.openSession(newReusableProfile().setInit(HOOK));
    agent.assignAttempts(1);
    FakeWorker worker = agent.getWorker(1);

    agent.cancelAttempt(1);
    worker.sendReady();
    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "worker 1: CANCEL 1");
    worker.sendResult(1, ResultKind.CANCELLED, /* lastTask= */ true);
    agent.assertEffects("worker 1: close pipe", "attempt 1: CANCELLED");
  }

  @Test
  void killDuringInitIsNotAStartFailure() {
    agent.openSession(newReusableProfile().setInit(HOOK));
    agent.assignAttempts(1);

    agent.killAttempt(1);
    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "worker 1: kill");
    agent.getWorker(1).exit(137);
    agent.assertEffects("attempt 1: KILLED");
  }
}
