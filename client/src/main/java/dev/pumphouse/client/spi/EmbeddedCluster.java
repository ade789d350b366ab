package dev.pumphouse.client.spi;

import dev.pumphouse.common.transport.ChannelFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A coordinator and an agent in this process, which open no port. */
public interface EmbeddedCluster extends AutoCloseable {
  /** Runs a task on the calling thread, which waits for futures through {@code waiter}. */
  @FunctionalInterface
  interface ManualAttempt {
    void run(Consumer<CompletableFuture<?>> waiter);
  }

  ChannelFactory getChannelFactory();

  /** Copies the application's jars, which takes a fraction of the time that an upload does. */
  void addJars(Map<String, Path> jarsByHash) throws IOException;

  /** Adds slots if there are fewer. */
  void growTo(int slots) throws IOException;

  /** Completes with the next attempt that is assigned for manual execution. */
  CompletableFuture<ManualAttempt> expectManualAttempt();

  /** Lets running tasks finish for a few seconds, kills the rest, and leaves no process. */
  @Override
  void close();
}
