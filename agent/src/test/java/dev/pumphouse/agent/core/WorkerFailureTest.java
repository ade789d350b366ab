package dev.pumphouse.agent.core;

import static dev.pumphouse.agent.core.AgentFixture.newReusableProfile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.agent.core.ports.WorkerExit;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Hook;
import dev.pumphouse.proto.InitPolicy;
import org.junit.jupiter.api.Test;

/** A worker's failure ends at most the one attempt that the worker was running or starting. */
class WorkerFailureTest {
  private static final Hook HOOK = Hook.newBuilder().setScript("hook();").build();

  private final AgentFixture agent = new AgentFixture();

  @Test
  void crashFailsTheRunningAttemptAndMovesThePrefetchedOnesInOrder() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    worker.outputTail = "one\ntwo\nthree\nfour\n";
    worker.exit(3);

    agent.assertEffects(
        "worker 2: start", "worker 2: RUN 2", "worker 2: RUN 3", "attempt 1: FAILED");
    assertThat(agent.getFailure(1).getCause()).isEqualTo(Cause.CAUSE_CRASH);
    assertThat(agent.getFailure(1).getMessage())
        .isEqualTo("the worker's JVM exited with code 3: two three four");
  }

  @Test
  void exitDoesNotOvertakeAResultThatIsStillInThePipe() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    worker.ended = true;
    agent.advanceClock(10);
    agent.assertEffects("worker 1: sweep");
    worker.sendResult(1);
    agent.assertEffects("attempt 1: COMPLETED");
    worker.exit(1);
    agent.assertEffects("worker 2: start", "worker 2: RUN 3", "attempt 2: FAILED");
  }

  @Test
  void crashDuringResetFailsNoAttempt() {
    agent.openSession(newReusableProfile().setReset(HOOK));
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    worker.sendResult(1);
    worker.exit(1);

    agent.assertEffects(
        "worker 2: start", "worker 2: RUN 2", "worker 2: RUN 3", "attempt 1: COMPLETED");
  }

  @Test
  void failedResetReplacesTheWorker() {
    agent.openSession(newReusableProfile().setReset(HOOK));
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    worker.sendResult(1);
    worker.sendHookFailure("no connection");

    agent.assertEffects(
        "warning: Replacing a worker whose reset failed: no connection",
        "worker 1: close pipe",
        "worker 2: start",
        "worker 2: RUN 2",
        "worker 2: RUN 3",
        "attempt 1: COMPLETED");
  }

  @Test
  void failedInitFailsTheAttemptByDefault() {
    agent.openSession(newReusableProfile().setInit(HOOK));
    agent.assignAttempts(1);

    agent.getWorker(1).sendHookFailure("no licence");

    agent.assertEffects(
        "worker 1: start", "worker 1: RUN 1", "worker 1: kill", "attempt 1: FAILED");
    assertThat(agent.getFailure(1).getCause()).isEqualTo(Cause.CAUSE_WORKER_START);
    assertThat(agent.getFailure(1).getMessage()).isEqualTo("the worker's init failed: no licence");
  }

  @Test
  void failedInitIsRetriedFourTimesWithExponentialBackoff() {
    agent.openSession(
        newReusableProfile().setInit(HOOK).setInitPolicy(InitPolicy.INIT_POLICY_RETRY));
    agent.assignAttempts(1);

    int number = 1;
    for (long backoffMillis : new long[] {200, 400, 800, 1600}) {
      String name = "worker " + number;
      agent.assertEffects(name + ": start", name + ": RUN 1");
      agent.getWorker(number).sendHookFailure("no licence");
      agent.getWorker(number++).exit(137);
      agent.advanceClock(backoffMillis - 1);
      agent.assertEffects(name + ": kill");
      agent.advanceClock(1);
    }
    agent.getWorker(5).sendHookFailure("no licence");

    agent.assertEffects(
        "worker 5: start", "worker 5: RUN 1", "worker 5: kill", "attempt 1: FAILED");
  }

  @Test
  void cancelDuringTheBackoffEndsTheAttemptAtOnce() {
    agent.openSession(
        newReusableProfile().setInit(HOOK).setInitPolicy(InitPolicy.INIT_POLICY_RETRY));
    agent.assignAttempts(1);
    agent.getWorker(1).sendHookFailure("no licence");
    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "worker 1: kill");

    agent.cancelAttempt(1);
    agent.assertEffects("attempt 1: CANCELLED");
    agent.advanceClock(200);
    agent.assertNoEffects();
  }

  @Test
  void startThatAnotherProcessKilledIsRetriedWhateverThePolicy() {
    agent.openSession(newReusableProfile());
    agent.assignAttempts(1);

    agent.getWorker(1).exit(137);
    agent.assertEffects("worker 1: start", "worker 1: RUN 1");
    agent.advanceClock(200);
    agent.assertEffects("worker 2: start", "worker 2: RUN 1");
  }

  @Test
  void staleWorkerIsReplacedAtOnce() {
    agent.openSession(newReusableProfile());
    agent.assignAttempts(1);

    agent.getWorker(1).exit(new WorkerExit(0, null, /* stale= */ true));

    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "worker 2: start", "worker 2: RUN 1");
  }

  @Test
  void startTimeoutCountsNeitherTheDownloadNorAPauseOfTheAgent() {
    agent.openSession(newReusableProfile().setStartTimeoutMillis(100));
    agent.assignAttempts(1);
    agent.advanceClock(1);
    agent.advanceClock(5000);
    agent.getWorker(1).ensureSpawned();
    agent.slots.excludePause(5000);

    agent.advanceClock(5100);
    agent.assertEffects("worker 1: start", "worker 1: RUN 1");
    agent.advanceClock(1);
    agent.assertEffects("worker 1: kill");
    agent.getWorker(1).exit(137);
    agent.assertEffects("attempt 1: FAILED");
    assertThat(agent.getFailure(1).getMessage()).contains("workerStartTimeout");
  }
}
