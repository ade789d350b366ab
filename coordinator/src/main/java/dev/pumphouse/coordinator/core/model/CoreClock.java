package dev.pumphouse.coordinator.core.model;

/**
 * The time of the current transaction. The shell supplies each reading: the core reads no clock.
 */
public final class CoreClock {
  /** A smaller difference may be a pause between the readings of the two clocks. */
  private static final long MIN_STEP_MILLIS = 500;

  private ClockReading reading = new ClockReading(0, 0);

  /** The wall time less the monotonic time, at the first reading or at the last step. */
  private long offsetMillis;

  /**
   * Returns by how much the wall clock was set forward, or back if negative, since the last reading
   * that returned a step. Returns zero if that is too little to tell. The first result is
   * meaningless.
   */
  public long setReading(ClockReading newReading) {
    reading = newReading;
    long stepMillis = reading.wallMillis() - reading.monotonicMillis() - offsetMillis;
    if (Math.abs(stepMillis) < MIN_STEP_MILLIS) {
      return 0;
    }
    offsetMillis += stepMillis;
    return stepMillis;
  }

  public long getWallMillis() {
    return reading.wallMillis();
  }

  public long getMonotonicMillis() {
    return reading.monotonicMillis();
  }
}
