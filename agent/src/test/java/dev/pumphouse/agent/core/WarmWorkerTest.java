package dev.pumphouse.agent.core;

import static dev.pumphouse.agent.core.AgentFixture.newReusableProfile;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.proto.Hook;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.pipe.Frame;
import org.junit.jupiter.api.Test;

class WarmWorkerTest {
  private final AgentFixture agent = new AgentFixture();

  private FakeWorker startWarmUp() {
    agent.openSession(newReusableProfile().setInit(Hook.getDefaultInstance()));
    agent.keepWorkersWarm(1);
    agent.assertEffects("worker 1: start", "worker 1: WARM_UP");
    return agent.getWorker(1);
  }

  @Test
  void warmWorkerOutlastsTheIdleTimeoutUntilItIsNoLongerRequested() {
    startWarmUp().sendWarmedUp();
    agent.advanceClock(3_600_000);
    agent.assertNoEffects();

    agent.keepWorkersWarm(0);
    agent.assertEffects("worker 1: close pipe");
  }

  @Test
  void spareTakesOverAfterACrashAndIsReplaced() {
    FakeWorker crashing = startWarmUp();
    crashing.sendWarmedUp();
    agent.assignAttempts(1);
    crashing.sendReady();
    agent.keepWorkersWarm(2);
    agent.getWorker(2).sendWarmedUp();
    agent.assertEffects("worker 1: RUN 1", "worker 2: start", "worker 2: WARM_UP");

    crashing.exit(1);
    agent.assignAttempts(2);
    agent.advanceClock(1);
    agent.assertEffects(
        "worker 2: RUN 2", "worker 3: start", "worker 3: WARM_UP", "attempt 1: FAILED");
  }

  @Test
  void taskThatIsKilledWhileItWaitsForAnInitLeavesTheWorkerAlive() {
    FakeWorker worker = startWarmUp();
    agent.assignAttempts(1);
    agent.killAttempt(1);
    agent.assignAttempts(2);
    agent.assertEffects("attempt 1: KILLED");

    worker.sendWarmedUp();
    agent.assertEffects("worker 1: RUN 2");
  }

  @Test
  void failedWarmUpBacksOffAndAWaitingTaskStartsItsOwnWorker() {
    FakeWorker worker = startWarmUp();
    agent.assignAttempts(1);
    worker.sendHookFailure("no database");
    worker.exit(137);
    agent.assertEffects(
        "warning: Cannot start a warm worker of session 1, retrying in 200ms: its init failed: no"
            + " database",
        "worker 1: kill",
        "worker 2: start",
        "worker 2: RUN 1");

    agent.getWorker(2).sendHookFailure("no database");
    agent.getWorker(2).exit(137);
    agent.advanceClock(199);
    agent.assertEffects("worker 2: kill", "attempt 1: FAILED");
    agent.advanceClock(1);
    agent.assertEffects("worker 3: start", "worker 3: WARM_UP");
  }

  @Test
  void warmUpThatHangsIsKilledAtTheStartTimeout() {
    startWarmUp().ensureSpawned();
    agent.advanceClock(1);
    agent.advanceClock(60_001);

    agent.assertEffects(
        "warning: Cannot start a warm worker of session 1, retrying in 200ms: the worker's start"
            + " and init took longer than 1m (see workerStartTimeout)",
        "worker 1: kill");
  }

  @Test
  void unusedWorkerIsReplacedWhenAValueThatItsInitReadChanges() {
    FakeWorker worker = startWarmUp();
    worker.sendToAgent(new Frame(Frame.Type.GET, 1, "url".getBytes(UTF_8)));
    worker.sendWarmedUp();
    agent.publishValue("other", "value");
    agent.assertEffects("worker 1: VALUE 1", "worker 1: VALUE_CHANGED 0");

    agent.publishValue("url", "jdbc:");
    agent.advanceClock(1);
    agent.assertEffects("worker 1: close pipe", "worker 2: start", "worker 2: WARM_UP");
  }

  @Test
  void warmWorkerThatDiesBeforeItsFirstTaskStartsFailsNoTask() {
    FakeWorker worker = startWarmUp();
    worker.sendWarmedUp();
    agent.assignAttempts(1);
    worker.exit(1);
    agent.advanceClock(200);
    agent.getWorker(2).sendWarmedUp();

    agent.assertEffects(
        "worker 1: RUN 1", "worker 2: start", "worker 2: WARM_UP", "worker 2: RUN 1");
  }

  @Test
  void taskThatEndsEveryWarmWorkerBeforeItStartsFails() {
    agent.openSession(newReusableProfile());
    agent.keepWorkersWarm(1);
    agent.assignAttempts(1);

    for (int number = 1; number <= 5; number++) {
      agent.advanceClock(2000);
      agent.getWorker(number).sendWarmedUp();
      String worker = "worker " + number;
      agent.assertEffects(
          worker + ": start with preload", worker + ": WARM_UP", worker + ": RUN 1");
      agent.getWorker(number).exit(1);
    }

    agent.assertEffects("attempt 1: FAILED");
  }

  @Test
  void workerThatRunsOneTaskHasExactlyOneWarmSuccessor() {
    agent.openSession(WorkerProfile.newBuilder().setInit(Hook.getDefaultInstance()));
    agent.keepWorkersWarm(1);
    agent.getWorker(1).sendWarmedUp();
    agent.assignAttempts(1);
    agent.advanceClock(10);
    agent.advanceClock(10);

    agent.assertEffects(
        "worker 1: start",
        "worker 1: WARM_UP",
        "worker 1: RUN 1",
        "worker 2: start",
        "worker 2: WARM_UP");
  }

  @Test
  void prestartedWorkerThatCountsAsWarmRunsItsInit() {
    agent.openSession(WorkerProfile.newBuilder().setInit(Hook.getDefaultInstance()));
    agent.assignAttempts(1);
    agent.advanceClock(20);
    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "worker 2: start");

    agent.keepWorkersWarm(1);
    agent.assertEffects("worker 2: WARM_UP");
  }

  @Test
  void droppedSessionGetsNoReplacement() {
    FakeWorker worker = startWarmUp();
    agent.dropSession();
    worker.exit(137);
    agent.advanceClock(1000);

    agent.assertEffects("worker 1: kill", "session 1: dropped");
  }
}
