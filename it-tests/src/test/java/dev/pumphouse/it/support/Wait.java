package dev.pumphouse.it.support;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;

/** Waits for a condition. The timeout only ends a test that would otherwise hang. */
public final class Wait {
  public static final Duration TIMEOUT = Duration.ofSeconds(90);

  private Wait() {}

  /**
   * Evaluates {@code condition} on the calling thread, so the condition may call {@code pump()}.
   */
  public static void until(String description, Callable<Boolean> condition) {
    Awaitility.await(description)
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(TIMEOUT)
        .until(condition);
  }
}
