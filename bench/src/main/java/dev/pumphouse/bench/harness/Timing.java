package dev.pumphouse.bench.harness;

import com.google.common.util.concurrent.Uninterruptibles;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.LongStream;

/** Times steps as the JVM peers' driver does: a warm-up, and then a few measured seconds. */
public final class Timing {
  public static final String QUICK_PROPERTY = "bench.quick";
  private static final long NANOS_PER_SECOND = 1_000_000_000L;
  private static final int MEASURE_SECONDS = 3;

  private Timing() {}

  /** With --quick the warm-up is a third as long, so measured performance is lower. */
  public static long getWarmUpNanos(int seconds) {
    return seconds * NANOS_PER_SECOND / (Boolean.getBoolean(QUICK_PROPERTY) ? 3 : 1);
  }

  public static void repeatFor(long nanos, Runnable step) {
    for (long end = System.nanoTime() + nanos; System.nanoTime() < end; ) {
      step.run();
    }
  }

  /** Returns the number of steps per second. */
  public static double measureRate(int warmUpSeconds, Runnable step) {
    // One loop for both phases, so that the measured phase runs the code that was warmed up.
    int warmUp = (int) (getWarmUpNanos(warmUpSeconds) / NANOS_PER_SECOND);
    long[] steps = new long[warmUp + MEASURE_SECONDS];
    long start = System.nanoTime();
    while (true) {
      step.run();
      int second = (int) ((System.nanoTime() - start) / NANOS_PER_SECOND);
      if (second >= steps.length) {
        return Arrays.stream(steps).skip(warmUp).average().orElseThrow();
      }
      steps[second]++;
    }
  }

  /** The median time of a step, in microseconds. */
  public static double measureMedianMicros(int warmUpSeconds, Runnable step) {
    repeatFor(getWarmUpNanos(warmUpSeconds), step);
    LongStream.Builder nanos = LongStream.builder();
    repeatFor(MEASURE_SECONDS * NANOS_PER_SECOND, () -> nanos.add(measureNanos(step)));
    return getPercentile(nanos.build(), 50) / 1e3;
  }

  public static long measureNanos(Runnable step) {
    long start = System.nanoTime();
    step.run();
    return System.nanoTime() - start;
  }

  public static long getPercentile(LongStream samples, int percent) {
    long[] sorted = samples.sorted().toArray();
    return sorted[(int) Math.ceil(sorted.length * percent / 100.0) - 1];
  }

  public static double getSecondsSince(long startNanos) {
    return (System.nanoTime() - startNanos) / 1e9;
  }

  public static void sleepMillis(long millis) {
    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(millis));
  }

  /** Formats {@code value} with three significant digits, followed by {@code unit}. */
  public static String formatValue(double value, String unit) {
    BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros();
    String digits = String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
    return digits + (unit.startsWith("/") || unit.equals("x") ? "" : " ") + unit;
  }
}
