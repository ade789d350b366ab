package dev.pumphouse.agent.core;

import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.attempt.Attempt;
import org.junit.jupiter.api.Test;

class DebugPortTest {
  private static final String JDWP_OPTION =
      "-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=*:5005";

  private final AgentFixture agent = new AgentFixture();

  @Test
  void onlyAWorkerWithATaskHasThePortAndItsStartHasNoTimeout() {
    agent.openSession(WorkerProfile.newBuilder().addJvmOptions(JDWP_OPTION));
    agent.keepWorkersWarm(1);
    agent.assignAttempts(1);
    FakeWorker first = agent.getWorker(1);
    first.ensureSpawned();
    agent.advanceClock(1);
    agent.advanceClock(3_600_000);
    agent.assertEffects("worker 1: start", "worker 1: RUN 1");

    first.sendReady();
    first.sendResult(1, Attempt.ResultKind.COMPLETED, /* lastTask= */ true);
    agent.assignAttempts(2);
    agent.assertEffects("worker 1: close pipe", "attempt 1: COMPLETED");
    first.exit(0);
    agent.assertEffects("worker 2: start", "worker 2: RUN 2");
  }

  @Test
  void taskThatWaitsForThePortHoldsBackNoWarmWorker() {
    agent.openSession(
        AgentFixture.newReusableProfile(),
        Definition.newBuilder().setOptions(Options.newBuilder().setDebugPort(5005)));
    agent.assignAttempts(1);
    agent.getWorker(1).sendReady();
    agent.getWorker(1).sendResult(1, Attempt.ResultKind.COMPLETED, /* lastTask= */ true);
    agent.assignAttempts(2);
    agent.assertEffects(
        "worker 1: start", "worker 1: RUN 1", "worker 1: close pipe", "attempt 1: COMPLETED");

    agent.keepWorkersWarm(1);

    agent.assertEffects("worker 2: start with preload", "worker 2: WARM_UP");
  }

  @Test
  void cancelEndsAWorkerThatWaitsForADebugger() {
    agent.openSession(
        AgentFixture.newReusableProfile(),
        Definition.newBuilder().setOptions(Options.newBuilder().setDebugPort(5005)));
    agent.assignAttempts(1);
    agent.cancelAttempt(1);
    agent.getWorker(1).exit(137);

    agent.assertEffects(
        "worker 1: start", "worker 1: RUN 1", "worker 1: kill", "attempt 1: CANCELLED");
  }
}
