package dev.pumphouse.agent;

import dev.pumphouse.agent.code.ScriptCompiler;
import dev.pumphouse.agent.code.ScriptException;
import dev.pumphouse.agent.command.CommandAttempt;
import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.CompiledScript;
import dev.pumphouse.agent.core.WorkerConfig;
import dev.pumphouse.agent.core.ports.AsyncCompiler;
import dev.pumphouse.agent.core.ports.CommandProcess;
import dev.pumphouse.agent.core.ports.MonotonicClock;
import dev.pumphouse.agent.core.ports.ProcessLauncher;
import dev.pumphouse.agent.core.ports.WorkerProcess;
import dev.pumphouse.agent.host.AgentContext;
import dev.pumphouse.agent.host.HostProbe;
import dev.pumphouse.agent.pipe.PipedWorkerProcess;
import dev.pumphouse.common.util.ErrorMessages;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.WorkerProfile;
import java.util.function.Consumer;

/** Gives the slots real processes, the real compiler and the real clock. */
record HostAdapter(AgentContext context) implements ProcessLauncher, AsyncCompiler, MonotonicClock {
  @Override
  public WorkerProcess createWorker(WorkerConfig config, WorkerProcess.Listener listener) {
    return new PipedWorkerProcess(context, config, listener);
  }

  @Override
  public CommandProcess createCommand(
      AssignedAttempt attempt, Consumer<TaskOutcome.Builder> onEnded) {
    return new CommandAttempt(context, attempt, onEnded);
  }

  @Override
  public void probeHost(Consumer<String> onProbed) {
    try {
      context.host.threads.runOnOwnThread(
          () -> {
            String failure = HostProbe.findFailure(context.host);
            context.runLocked(() -> onProbed.accept(failure));
          });
    } catch (OutOfMemoryError e) {
      onProbed.accept("cannot start a thread: " + e.getMessage());
    }
  }

  @Override
  public void enqueueScript(
      WorkerProfile profile, String script, Consumer<CompiledScript> onCompiled) {
    var unused =
        context
            .host
            .compiler
            .enqueueScript(profile, script)
            .thenApply(CompiledScript::of)
            .exceptionally(
                error ->
                    CompiledScript.ofError(
                        ErrorMessages.describeError(error), classifyCompileError(error, profile)))
            .thenAccept(result -> context.runLocked(() -> onCompiled.accept(result)));
  }

  private static StartFailure classifyCompileError(Throwable error, WorkerProfile profile) {
    if (!(error.getCause() instanceof ScriptException)) {
      return StartFailure.START_FAILURE_HOST; // For example, a jar could not be stored.
    }
    return ScriptCompiler.isAvailable() && profile.getJavaVersion() <= Runtime.version().feature()
        ? StartFailure.START_FAILURE_NONE
        : StartFailure.START_FAILURE_TASK;
  }

  @Override
  public void flushScripts() {
    context.host.compiler.flushScripts();
  }

  @Override
  public long getMillis() {
    return Threads.getMonotonicMillis();
  }

  @Override
  public long getNanos() {
    return System.nanoTime();
  }
}
