package dev.pumphouse.dashboard.view;

import java.util.List;
import java.util.stream.IntStream;

/** The throughput and queue charts. Each is drawn {@link #COLUMNS} wide and 100 high. */
public record Charts(TimeRange range, List<ChartSample> samples) {
  public static final int COLUMNS = 60;

  private static final long RATE_WINDOW_MILLIS = 10_000;

  /** Tasks that ended per second, over the last ten seconds or the last column. */
  public double getRecentRate() {
    long columns = Math.max(1, RATE_WINDOW_MILLIS * COLUMNS / range.toMillis());
    return samples.stream()
        .skip(samples.size() - columns)
        .filter(ChartSample::observed)
        .mapToDouble(ChartSample::endedPerSecond)
        .average()
        .orElse(0);
  }

  public double getRateAxisMax() {
    return roundUpAxisMax(
        samples.stream().mapToDouble(ChartSample::endedPerSecond).max().orElse(0));
  }

  public double getQueueAxisMax() {
    return roundUpAxisMax(samples.stream().mapToDouble(ChartSample::queued).max().orElse(0));
  }

  /** Returns an axis maximum of at least {@code value}: a round number whose half is round too. */
  private static double roundUpAxisMax(double value) {
    double minimum = Math.max(value, 2);
    double power = Math.pow(10, Math.floor(Math.log10(minimum)));
    return power
        * IntStream.of(1, 2, 3, 4, 6, 8)
            .filter(step -> step * power >= minimum)
            .findFirst()
            .orElse(10);
  }

  /** The queue's length as an SVG path, with a gap wherever nothing was observed. */
  public String buildQueuePath(boolean filled) {
    double axisMax = getQueueAxisMax();
    StringBuilder path = new StringBuilder();
    for (int column = 0; column < samples.size(); column++) {
      if (!isObserved(column)) {
        continue;
      }
      String y =
          NumberFormats.formatCoordinate(100 - 100.0 * samples.get(column).queued() / axisMax);
      if (!isObserved(column - 1)) {
        path.append('M').append(column).append(filled ? " 100V" : " ").append(y);
      }
      path.append('L').append(column + 0.5).append(' ').append(y);
      if (!isObserved(column + 1)) {
        path.append('H').append(column + 1).append(filled ? "V100Z" : "");
      }
    }
    return path.toString();
  }

  private boolean isObserved(int column) {
    return column >= 0 && column < samples.size() && samples.get(column).observed();
  }
}
