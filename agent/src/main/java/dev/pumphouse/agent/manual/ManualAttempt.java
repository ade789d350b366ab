package dev.pumphouse.agent.manual;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** An attempt that runs on the calling thread. */
@FunctionalInterface
public interface ManualAttempt {
  /** {@code waiter} must block until the future that it is given has completed. */
  void run(Consumer<CompletableFuture<?>> waiter);
}
