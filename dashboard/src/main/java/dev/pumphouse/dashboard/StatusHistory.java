package dev.pumphouse.dashboard;

import com.google.common.collect.EvictingQueue;
import dev.pumphouse.dashboard.view.ChartSample;
import dev.pumphouse.dashboard.view.Charts;
import dev.pumphouse.dashboard.view.DisplayLabels;
import dev.pumphouse.dashboard.view.TimeRange;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.Counts;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;

/** The last hour of the cluster's counts. Not thread-safe. */
final class StatusHistory {
  private static final int MAX_INTERVALS = 3600;

  /** The change between two consecutive status responses. */
  private record Interval(long from, long to, long completed, long failed, long queued) {}

  private final Queue<Interval> intervals = EvictingQueue.create(MAX_INTERVALS);

  void addInterval(ClusterStatus before, ClusterStatus after) {
    if (after.getNow() <= before.getNow()) {
      return;
    }
    Counts previousCounts = before.getCounts();
    Counts counts = after.getCounts();
    intervals.add(
        new Interval(
            before.getNow(),
            after.getNow(),
            // Counts decrease if the coordinator is restored from a backup.
            Math.max(0, counts.getCompleted() - previousCounts.getCompleted()),
            Math.max(
                0, DisplayLabels.countFailed(counts) - DisplayLabels.countFailed(previousCounts)),
            counts.getQueued()));
  }

  /**
   * Divides {@code range} into equal columns, oldest first. Columns end at multiples of their
   * width, so that a column keeps its value as it moves left. An interval is prorated among the
   * columns that it overlaps.
   */
  List<ChartSample> computeSamples(TimeRange range, long now) {
    long columnMillis = range.toMillis() / Charts.COLUMNS;
    long end = Math.floorDiv(now + columnMillis - 1, columnMillis) * columnMillis;
    return IntStream.range(0, Charts.COLUMNS)
        .mapToObj(column -> end - range.toMillis() + column * columnMillis)
        .map(from -> computeSample(from, from + columnMillis))
        .toList();
  }

  private ChartSample computeSample(long from, long to) {
    long observedMillis = 0;
    double completed = 0;
    double failed = 0;
    long queued = 0;
    for (Interval interval : intervals) {
      long overlap = Math.min(to, interval.to) - Math.max(from, interval.from);
      if (overlap > 0) {
        double fraction = (double) overlap / (interval.to - interval.from);
        observedMillis += overlap;
        completed += fraction * interval.completed;
        failed += fraction * interval.failed;
        queued = Math.max(queued, interval.queued);
      }
    }
    double seconds = Math.max(observedMillis, 1) / 1000.0;
    return new ChartSample(from, observedMillis > 0, completed / seconds, failed / seconds, queued);
  }
}
