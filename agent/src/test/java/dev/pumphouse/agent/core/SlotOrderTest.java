package dev.pumphouse.agent.core;

import static dev.pumphouse.agent.core.AgentFixture.newReusableProfile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.State;
import dev.pumphouse.worker.attempt.Attempt.ResultKind;
import org.junit.jupiter.api.Test;

/** A slot runs scripts and commands in the order of their assignment. */
class SlotOrderTest {
  private static final CompiledScript COMPILED = CompiledScript.of(new byte[1]);

  private final AgentFixture agent = new AgentFixture();

  @Test
  void scriptsWaitForTheirPredecessorsAndOneThatDoesNotCompileFailsAlone() {
    agent.openSession(newReusableProfile(), Definition.newBuilder().setKind(Kind.KIND_SCRIPT));
    agent.assignAttempts(1, 2, 3);

    agent.finishCompilation("script 3", COMPILED);
    agent.finishCompilation(
        "script 2", CompiledScript.ofError("syntax error", StartFailure.START_FAILURE_NONE));
    agent.assertNoEffects();
    agent.finishCompilation("script 1", COMPILED);
    agent.getWorker(1).sendReady();
    agent.assertEffects("worker 1: start", "worker 1: RUN 1");
    agent.getWorker(1).sendResult(1);
    agent.assertEffects("worker 1: RUN 3", "attempt 1: COMPLETED", "attempt 2: FAILED");
    assertThat(agent.getFailure(2).getCause()).isEqualTo(Cause.CAUSE_INVALID);
  }

  @Test
  void scriptThatIsCancelledDuringItsCompilationNeverStarts() {
    agent.openSession(newReusableProfile(), Definition.newBuilder().setKind(Kind.KIND_SCRIPT));
    agent.assignAttempts(1);

    agent.cancelAttempt(1);
    agent.assertEffects("attempt 1: CANCELLED");
    agent.finishCompilation("script 1", COMPILED);
    agent.assertNoEffects();
  }

  @Test
  void streamedScriptEndsWithItsOwnResultOnlyWhenItsWorkerHasExited() {
    agent.openSession(
        newReusableProfile(),
        Definition.newBuilder()
            .setKind(Kind.KIND_SCRIPT)
            .setOptions(Options.newBuilder().setStreamOutput(true)));
    agent.assignAttempts(1);
    agent.finishCompilation("script 1", COMPILED);
    FakeWorker worker = agent.getWorker(1);
    worker.sendReady();

    worker.sendResult(1, ResultKind.COMPLETED, /* lastTask= */ true);
    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "worker 1: close pipe");
    agent.advanceClock(3001); // A shutdown hook hangs.
    agent.assertEffects("worker 1: kill");
    worker.exit(137);
    agent.assertEffects("attempt 1: COMPLETED");
  }

  @Test
  void commandsRunOneAtATimeAndAKillHitsOnlyItsOwn() {
    agent.openSession(newReusableProfile(), Definition.newBuilder().setKind(Kind.KIND_COMMAND));
    agent.assignAttempts(1, 2, 3);
    agent.assertEffects("command 1: start");

    agent.killAttempt(2);
    agent.assertEffects("attempt 2: KILLED");
    agent.killAttempt(1);
    agent.assertEffects("command 1: kill");
    agent.finishCommand(1, State.STATE_KILLED);
    agent.assertEffects("command 3: start", "attempt 1: KILLED");
  }
}
