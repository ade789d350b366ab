package dev.pumphouse.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.dashboard.view.ChartSample;
import dev.pumphouse.dashboard.view.Charts;
import dev.pumphouse.dashboard.view.TimeRange;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.Counts;
import java.util.List;
import org.junit.jupiter.api.Test;

class StatusHistoryTest {
  private final StatusHistory history = new StatusHistory();

  private static ClusterStatus createStatus(long now, long completed, long queued) {
    return ClusterStatus.newBuilder()
        .setNow(now)
        .setCounts(Counts.newBuilder().setCompleted(completed).setQueued(queued))
        .build();
  }

  private List<ChartSample> listObservedSamples(long now) {
    return history.computeSamples(TimeRange.MINUTE, now).stream()
        .filter(ChartSample::observed)
        .toList();
  }

  @Test
  void constantThroughputGivesEqualSamplesAtUnevenPollIntervals() {
    history.addInterval(createStatus(100_000, 0, 0), createStatus(100_500, 50, 0));
    history.addInterval(createStatus(100_500, 50, 0), createStatus(102_500, 250, 0));

    assertThat(listObservedSamples(102_500))
        .extracting(ChartSample::completedPerSecond)
        .containsExactly(100.0, 100.0, 100.0);
  }

  @Test
  void outageIsAGapAndNotAZero() {
    history.addInterval(createStatus(100_000, 0, 0), createStatus(101_000, 0, 4));
    history.addInterval(createStatus(103_000, 0, 0), createStatus(104_000, 0, 2));

    Charts charts = new Charts(TimeRange.MINUTE, history.computeSamples(TimeRange.MINUTE, 104_000));

    assertThat(charts.buildQueuePath(/* filled= */ false))
        .isEqualTo("M56 0.0L56.5 0.0H57M59 50.0L59.5 50.0H60");
  }

  @Test
  void decreasingCountsAndClocksGiveNoNegativeRate() {
    history.addInterval(createStatus(100_000, 500, 0), createStatus(101_000, 20, 0));
    history.addInterval(createStatus(101_000, 20, 0), createStatus(90_000, 40, 0));

    assertThat(listObservedSamples(101_000))
        .extracting(ChartSample::completedPerSecond)
        .containsExactly(0.0);
  }
}
