package dev.pumphouse.bench.harness;

/** Aborts the benchmark on an incorrect result, which would invalidate the measurement. */
public final class Checks {
  private Checks() {}

  public static void checkState(boolean condition, String message) {
    if (!condition) {
      throw new IllegalStateException(message);
    }
  }
}
