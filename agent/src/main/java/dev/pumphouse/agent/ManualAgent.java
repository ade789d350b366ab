package dev.pumphouse.agent;

import dev.pumphouse.agent.manual.ManualAttempt;
import dev.pumphouse.agent.manual.ManualRunner;
import dev.pumphouse.common.transport.ChannelFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * An agent with no slots, which runs each task on the thread that requested it. It uses the same
 * core as every agent, and the same attempt code as every worker.
 */
public final class ManualAgent implements AutoCloseable {
  public final Agent agent;

  @SuppressWarnings("NullAway.Init") // Agent.start calls the factory before it returns.
  private ManualRunner runner;

  /** {@code loader} loads the classes of tasks. */
  public ManualAgent(AgentOptions options, ChannelFactory channelFactory, ClassLoader loader)
      throws IOException {
    agent =
        Agent.start(
            options,
            channelFactory,
            Duration.ZERO,
            (context, slots) -> runner = new ManualRunner(context, slots, loader));
  }

  /** Completes with the next attempt that the coordinator assigns. For one caller at a time. */
  public CompletableFuture<ManualAttempt> awaitNextAttempt() {
    return runner.awaitNextAttempt();
  }

  @Override
  public void close() {
    agent.close();
    runner.closeWorkerState();
  }
}
