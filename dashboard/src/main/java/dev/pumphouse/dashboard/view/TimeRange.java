package dev.pumphouse.dashboard.view;

import dev.pumphouse.common.util.Durations;
import java.util.Arrays;

/** The period, ending now, that a chart or the timeline shows. */
public enum TimeRange {
  MINUTE(1),
  FIVE_MINUTES(5),
  FIFTEEN_MINUTES(15),
  HOUR(60);

  private final int minutes;

  TimeRange(int minutes) {
    this.minutes = minutes;
  }

  /** Returns the range with {@code label}, or the shortest range if {@code label} is empty. */
  public static TimeRange parse(String label) {
    return Arrays.stream(values())
        .filter(range -> label.isEmpty() || range.getLabel().equals(label))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("The span must be 1m, 5m, 15m or 1h."));
  }

  public long toMillis() {
    return minutes * 60_000L;
  }

  public String getLabel() {
    return Durations.format(toMillis());
  }
}
