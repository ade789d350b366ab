package dev.pumphouse.coordinator.core.placement;

import dev.pumphouse.coordinator.core.state.BoundDefinition;

/** A moving average of the time for which the tasks of one definition hold a slot. */
public final class DurationEstimator {
  static final int UNKNOWN = Integer.MAX_VALUE;
  private static final long WINDOW_MICROS = 500_000;

  private long totalMicros;
  private long sampleCount;

  DurationEstimator() {}

  public static DurationEstimator of(BoundDefinition definition) {
    return DefinitionPlacement.of(definition).estimator;
  }

  public void addSample(long taskMicros) {
    // Halving both sums keeps the mean, and gives the new sample more weight.
    if (totalMicros > WINDOW_MICROS) {
      totalMicros = sampleCount < 2 ? 0 : totalMicros / 2;
      sampleCount /= 2;
    }
    totalMicros += Math.max(1, Math.min(UNKNOWN, taskMicros));
    sampleCount++;
  }

  public void reset() {
    totalMicros = 0;
    sampleCount = 0;
  }

  /** Returns {@link #UNKNOWN} if there is no sample. */
  public int getMeanMicros() {
    return sampleCount == 0 ? UNKNOWN : (int) Math.min(UNKNOWN, totalMicros / sampleCount + 1);
  }

  long getSampleCount() {
    return sampleCount;
  }
}
