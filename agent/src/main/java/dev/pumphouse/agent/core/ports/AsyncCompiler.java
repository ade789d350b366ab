package dev.pumphouse.agent.core.ports;

import dev.pumphouse.agent.core.CompiledScript;
import dev.pumphouse.proto.WorkerProfile;
import java.util.function.Consumer;

/** Compiles scripts in the background. */
public interface AsyncCompiler {
  /** {@code onCompiled} runs once, after the next {@link #flushScripts}. */
  void enqueueScript(WorkerProfile profile, String script, Consumer<CompiledScript> onCompiled);

  /** Starts compiling the enqueued scripts, as one batch. */
  void flushScripts();
}
