package dev.pumphouse.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.dashboard.view.TimeRange;
import dev.pumphouse.dashboard.view.Timeline;
import dev.pumphouse.dashboard.view.Timeline.Bar;
import dev.pumphouse.dashboard.view.Timeline.Extent;
import dev.pumphouse.dashboard.view.Timeline.ProcessSpan;
import dev.pumphouse.proto.TaskInfo;
import java.util.List;
import org.junit.jupiter.api.Test;

class TimelineTest {
  private static TaskInfo createTask(String id, int pid, long from, long to) {
    return TaskInfo.newBuilder()
        .setId(id)
        .setAgent("north")
        .setPid(pid)
        .setStartedAt(from)
        .setEndedAt(to)
        .build();
  }

  @Test
  void tasksOfOneProcessFormOneProcessSpan() {
    List<TaskInfo> ended =
        List.of(createTask("1-2", 7, 92_000, 95_000), createTask("1-1", 7, 90_000, 91_000));

    Timeline timeline =
        new Timeline(TimeRange.MINUTE, 100_000, ended, List.of(createTask("1-3", 8, 96_000, 0)));

    assertThat(timeline.getTracks().get(0).processSpans())
        .containsExactly(
            new ProcessSpan(7, new Extent("0.0%", "50.0%", /* fitsLabel= */ true)),
            new ProcessSpan(8, new Extent("60.0%", "40.0%", /* fitsLabel= */ true)));
  }

  @Test
  void taskIsDrawnOnceAndOnlyWithinTheTimeRange() {
    List<TaskInfo> ended =
        List.of(createTask("1-1", 7, 1000, 2000), createTask("1-2", 7, 10_000, 70_000));

    Timeline timeline =
        new Timeline(TimeRange.MINUTE, 100_000, ended, List.of(createTask("1-2", 7, 10_000, 0)));

    assertThat(timeline.getTracks().get(0).bars())
        .extracting(Bar::extent)
        .containsExactly(new Extent("0.0%", "50.0%", /* fitsLabel= */ true));
  }
}
