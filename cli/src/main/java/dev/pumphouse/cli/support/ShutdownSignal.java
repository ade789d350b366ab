package dev.pumphouse.cli.support;

import java.util.concurrent.CompletableFuture;

/**
 * Handles SIGINT (Ctrl-C) and SIGTERM. The first signal requests a graceful stop, and the second
 * exits immediately.
 */
public final class ShutdownSignal {
  private final CompletableFuture<Boolean> signalled = new CompletableFuture<>();

  private ShutdownSignal() {}

  public static ShutdownSignal installHandler() {
    ShutdownSignal shutdownSignal = new ShutdownSignal();
    Signals.onTermination(
        () -> {
          if (!shutdownSignal.signalled.complete(true)) {
            System.exit(ExitCode.INTERRUPTED);
          }
        });
    return shutdownSignal;
  }

  /** Runs {@code stop} when the signal arrives, or now if the signal has already arrived. */
  public void onSignal(Runnable stop) {
    var unused = signalled.thenRun(stop);
  }

  public void awaitSignal() {
    signalled.join();
  }

  public boolean isReceived() {
    return signalled.isDone();
  }
}
