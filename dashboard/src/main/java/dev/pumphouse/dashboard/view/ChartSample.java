package dev.pumphouse.dashboard.view;

/**
 * One column of the charts.
 *
 * @param observed false if the dashboard was not running or the coordinator was unavailable
 * @param queued the maximum queue length during the column's interval
 */
public record ChartSample(
    long from, boolean observed, double completedPerSecond, double failedPerSecond, long queued) {
  public double endedPerSecond() {
    return completedPerSecond + failedPerSecond;
  }
}
