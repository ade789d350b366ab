package dev.pumphouse.common.util;

import java.util.concurrent.ThreadFactory;

/** Creates named daemon threads, and provides the monotonic clock. */
public final class Threads {
  private static final long START_NANOS = System.nanoTime();

  private Threads() {}

  public static ThreadFactory createFactory(String name) {
    return action -> {
      Thread thread = new Thread(action, "pumphouse-" + name);
      thread.setDaemon(true);
      return thread;
    };
  }

  public static Thread start(String name, Runnable action) {
    Thread thread = createFactory(name).newThread(action);
    thread.start();
    return thread;
  }

  /** Returns a time that is positive and never decreases, for leases and timeouts. */
  public static long getMonotonicMillis() {
    return (System.nanoTime() - START_NANOS) / 1_000_000 + 1;
  }
}
