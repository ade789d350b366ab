package dev.pumphouse.client.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;

/** Rejects an invalid argument at the call that passes it. */
public final class ArgumentChecks {
  private static final Duration MAX_DURATION = Duration.ofDays(36_500);

  private ArgumentChecks() {}

  public static int checkAtLeast(String description, int value, int minimum) {
    return (int) checkAtLeast(description, (long) value, minimum);
  }

  public static long checkAtLeast(String description, long value, long minimum) {
    if (value < minimum) {
      throw new IllegalArgumentException(
          description + " must be at least " + minimum + ", not " + value);
    }
    return value;
  }

  /** Rounds up. A duration longer than a century counts as a century. */
  public static long toPositiveMillis(String description, Duration duration) {
    if (duration.isNegative() || duration.isZero()) {
      throw new IllegalArgumentException(
          description + " must be longer than zero, not " + duration);
    }
    return toNonNegativeMillis(
        description, duration.plusNanos(duration.compareTo(MAX_DURATION) < 0 ? 999_999 : 0));
  }

  public static long toTimeoutNanos(Duration maxWait) {
    return MILLISECONDS.toNanos(toNonNegativeMillis("the time to wait", maxWait));
  }

  public static long toNonNegativeMillis(String description, Duration duration) {
    if (duration.isNegative()) {
      throw new IllegalArgumentException(description + " must not be negative: " + duration);
    }
    return (duration.compareTo(MAX_DURATION) < 0 ? duration : MAX_DURATION).toMillis();
  }
}
