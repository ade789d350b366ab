package dev.pumphouse.agent.core.ports;

import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.WorkerConfig;
import dev.pumphouse.proto.TaskOutcome;
import java.util.function.Consumer;

/** Creates handles of processes. Nothing runs until a handle is started. */
public interface ProcessLauncher {
  WorkerProcess createWorker(WorkerConfig config, WorkerProcess.Listener listener);

  /** {@code onEnded} runs once, possibly before {@link CommandProcess#start} returns. */
  CommandProcess createCommand(AssignedAttempt attempt, Consumer<TaskOutcome.Builder> onEnded);

  /** See {@code AttemptRunner.probeHost}. {@code onProbed} may run before this method returns. */
  void probeHost(Consumer<String> onProbed);
}
