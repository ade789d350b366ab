package dev.pumphouse.worker.runtime;

import java.util.Map;

/**
 * Keeps the JVM running after SIGTERM, SIGINT or SIGHUP until the agent closes the pipe, so that
 * the current task can finish. A service manager or a terminal signals an application together with
 * all its descendants.
 *
 * <p>Ignoring the signal instead would make the task's child processes ignore it too.
 */
final class TerminationHook extends Thread {
  private static final long POLL_MILLIS = 50;

  private volatile boolean signalled;

  TerminationHook() {
    super("pumphouse-termination-hook");
  }

  /** Whether the JVM is shutting down, and so must start no more tasks. */
  boolean wasSignalled() {
    return signalled;
  }

  /** Saves an orderly exit the cost of running this hook. */
  void unregister() {
    try {
      Runtime.getRuntime().removeShutdownHook(this);
    } catch (IllegalStateException shuttingDown) {
      // The hook is running, and returns once it sees a call of exit.
    }
  }

  @Override
  public void run() {
    while (isOnlySignalPending()) {
      signalled = true;
      try {
        Thread.sleep(POLL_MILLIS);
      } catch (InterruptedException e) {
        // A task interrupted this thread, which only makes the next poll early.
      }
    }
  }

  /** The JDK handles a signal on a thread with a name such as "SIGTERM handler". */
  private static boolean isOnlySignalPending() {
    boolean hasSignalThread = false;
    for (Map.Entry<Thread, StackTraceElement[]> thread : Thread.getAllStackTraces().entrySet()) {
      String name = thread.getKey().getName();
      hasSignalThread |= name.startsWith("SIG") && name.endsWith(" handler");
      for (StackTraceElement frame : thread.getValue()) {
        if (frame.getClassName().equals("java.lang.Runtime")
            && frame.getMethodName().equals("exit")) {
          return false;
        }
      }
    }
    return hasSignalThread;
  }
}
