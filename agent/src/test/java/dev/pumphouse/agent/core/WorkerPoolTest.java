package dev.pumphouse.agent.core;

import static dev.pumphouse.agent.core.AgentFixture.newReusableProfile;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pumphouse.agent.core.ports.WorkerExit;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.attempt.Attempt.ResultKind;
import org.junit.jupiter.api.Test;

/** When the pool starts, reuses and retires workers. With one slot, it may have two. */
class WorkerPoolTest {
  private final AgentFixture agent = new AgentFixture();

  /** Completes an attempt on a new worker, which then stays idle. */
  private FakeWorker runOnNewWorker(int number) {
    agent.assignAttempts(number);
    FakeWorker worker = agent.getWorker(number);
    worker.sendReady();
    worker.sendResult(number);
    agent.assertEffects(
        "worker " + number + ": start",
        "worker " + number + ": RUN " + number,
        "attempt " + number + ": COMPLETED");
    return worker;
  }

  @Test
  void idleWorkerIsReusedUntilItsIdleTimeout() {
    agent.openSession(newReusableProfile().setMaxIdleMillis(500));
    FakeWorker worker = runOnNewWorker(1);

    agent.advanceClock(499);
    agent.assignAttempts(2);
    worker.sendResult(2);
    agent.advanceClock(499);
    agent.assertEffects("worker 1: RUN 2", "attempt 2: COMPLETED");
    agent.advanceClock(1);
    agent.assertEffects("worker 1: close pipe");
  }

  @Test
  void workerThatIsNoLongerTunedFinishesItsAttemptsAndIsReplaced() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = agent.startWorkerWithTwoPrefetchedAttempts();

    worker.tuned = false;
    agent.assignAttempts(4);
    worker.sendResult(1);
    worker.sendResult(2);
    agent.assertEffects("attempt 1: COMPLETED", "attempt 2: COMPLETED");
    worker.sendResult(3);
    agent.assertEffects(
        "worker 1: record replacement",
        "worker 1: close pipe",
        "worker 2: start",
        "worker 2: RUN 4",
        "attempt 3: COMPLETED");
  }

  @Test
  void onlyARunningTaskIsSampled() {
    agent.openSession(newReusableProfile());
    runOnNewWorker(1).sampleDue = true;

    agent.advanceClock(100);
    agent.assertNoEffects();
    agent.assignAttempts(2);
    agent.advanceClock(100);
    agent.assertEffects("worker 1: RUN 2", "worker 1: SAMPLE 0");
  }

  @Test
  void fullPoolRetiresTheLongestIdleWorkerAndWaitsForItsExit() {
    agent.openSession(newReusableProfile());
    FakeWorker oldest = runOnNewWorker(1);
    agent.openSession(newReusableProfile());
    runOnNewWorker(2);
    agent.openSession(newReusableProfile());

    agent.assignAttempts(3);
    agent.assignAttempts(4);
    agent.advanceClock(3000);
    agent.assertEffects("worker 1: close pipe");
    agent.advanceClock(1);
    agent.assertEffects("worker 1: kill");
    oldest.exit(137);
    agent.assertEffects("worker 3: start", "worker 3: RUN 3", "worker 3: RUN 4");
  }

  @Test
  void replacementIsPrestartedDuringAWorkersLastTask() {
    agent.openSession(
        WorkerProfile.newBuilder(),
        Definition.newBuilder().setFunction(ByteString.copyFromUtf8("function")));
    agent.assignAttempts(1, 2);
    agent.getWorker(1).sendReady();

    agent.advanceClock(14);
    agent.assertEffects("worker 1: start", "worker 1: RUN 1");
    agent.advanceClock(1);
    agent.assertEffects("worker 2: start with preload");
    agent.getWorker(1).sendResult(1, ResultKind.COMPLETED, /* lastTask= */ true);
    agent.advanceClock(15);
    agent.assertEffects("worker 1: close pipe", "worker 2: RUN 2", "attempt 1: COMPLETED");
    agent.getWorker(1).exit(0); // Until now the pool was full.
    agent.assertEffects("worker 3: start with preload");
  }

  @Test
  void noWorkerIsPrestartedAfterAStartFailure() {
    agent.openSession(WorkerProfile.newBuilder());
    agent.assignAttempts(1);

    agent.getWorker(1).exit(new WorkerExit(0, "no such jar", /* stale= */ false));
    agent.advanceClock(1000);

    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "attempt 1: FAILED");
    assertThat(agent.getFailure(1).getMessage())
        .isEqualTo("a worker could not be started: no such jar");
  }

  @Test
  void noWorkerIsPrestartedForAProfileWithHostPaths() {
    agent.openSession(newReusableProfile().setDirectory("current"));
    agent.assignAttempts(1, 2);

    agent.advanceClock(1000);

    agent.assertEffects("worker 1: start", "worker 1: RUN 1");
  }

  @Test
  void memoryLimitIsCheckedAfterEveryAttempt() {
    agent.openSession(newReusableProfile().setMaxResidentBytes(1000));
    agent.assignAttempts(1, 2, 3);
    FakeWorker worker = agent.getWorker(1);
    worker.sendReady();
    agent.assertEffects("worker 1: start", "worker 1: RUN 1");

    worker.residentBytes = 1000;
    worker.sendResult(1);
    agent.assertEffects("worker 1: RUN 2", "attempt 1: COMPLETED");
    worker.residentBytes = 1001;
    worker.sendResult(2);
    agent.assertEffects(
        "worker 1: close pipe", "worker 2: start", "worker 2: RUN 3", "attempt 2: COMPLETED");
  }

  @Test
  void sessionDropIsConfirmedOnlyAfterItsWorkerHasExited() {
    agent.openSession(newReusableProfile());
    FakeWorker worker = runOnNewWorker(1);

    agent.dropSession();
    agent.assertEffects("worker 1: close pipe");
    worker.exit(0);
    agent.assertEffects("session 1: dropped");
  }
}
