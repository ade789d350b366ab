package dev.pumphouse.dashboard.view;

import dev.pumphouse.dashboard.view.SlotOccupancy.SlotKey;
import dev.pumphouse.proto.TaskInfo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The timeline page's model: a track for each slot, with a bar for each task's last attempt. */
public final class Timeline {
  private static final long MIN_MILLIS = 4000;

  /** A fraction of the track's width, so that the shortest task is visible. */
  private static final double MIN_BAR_FRACTION = 0.002;

  private static final double MIN_LABELLED_FRACTION = 0.08;

  /** A horizontal segment of a track, in SVG lengths. */
  public record Extent(String x, String width, boolean fitsLabel) {}

  public record Bar(TaskInfo task, Extent extent) {}

  /** One process, from the start of its first task to the end of its last. */
  public record ProcessSpan(int pid, Extent extent) {}

  public record Track(String agent, int slot, List<Bar> bars, List<ProcessSpan> processSpans) {}

  private final long now;
  private final long from;
  private final List<Track> tracks = new ArrayList<>();

  public Timeline(TimeRange range, long now, List<TaskInfo> ended, List<TaskInfo> running) {
    this.now = now;
    // The two lists come from separate queries, so a task can be in both.
    Map<String, TaskInfo> byId =
        Stream.concat(running.stream(), ended.stream())
            .collect(Collectors.toMap(TaskInfo::getId, task -> task, (older, newer) -> newer));
    List<TaskInfo> shown =
        byId.values().stream()
            .filter(task -> !task.getAgent().isEmpty() && task.getStartedAt() > 0)
            .filter(task -> getEndTime(task) >= now - range.toMillis())
            .sorted(Comparator.comparingLong(TaskInfo::getStartedAt).thenComparing(TaskInfo::getId))
            .toList();
    long earliest = shown.isEmpty() ? now : shown.get(0).getStartedAt();
    from = Math.max(now - range.toMillis(), Math.min(earliest, now - MIN_MILLIS));

    Map<SlotKey, List<TaskInfo>> bySlot =
        shown.stream()
            .collect(
                Collectors.groupingBy(
                    SlotKey::of,
                    () ->
                        new TreeMap<>(
                            Comparator.comparing(SlotKey::agent).thenComparingInt(SlotKey::slot)),
                    Collectors.toList()));
    bySlot.forEach(
        (key, tasks) ->
            tracks.add(
                new Track(key.agent(), key.slot(), buildBars(tasks), buildProcessSpans(tasks))));
  }

  private List<Bar> buildBars(List<TaskInfo> tasks) {
    return tasks.stream().map(task -> new Bar(task, computeExtent(task, task))).toList();
  }

  private List<ProcessSpan> buildProcessSpans(List<TaskInfo> tasks) {
    List<ProcessSpan> processSpans = new ArrayList<>();
    int first = 0;
    for (int next = 1; next <= tasks.size(); next++) {
      int pid = tasks.get(first).getPid();
      if (next == tasks.size() || tasks.get(next).getPid() != pid) {
        if (pid != 0) {
          processSpans.add(
              new ProcessSpan(pid, computeExtent(tasks.get(first), tasks.get(next - 1))));
        }
        first = next;
      }
    }
    return processSpans;
  }

  private Extent computeExtent(TaskInfo first, TaskInfo last) {
    double start = Math.min(toWidthFraction(first.getStartedAt()), 1 - MIN_BAR_FRACTION);
    double width = Math.max(toWidthFraction(getEndTime(last)) - start, MIN_BAR_FRACTION);
    return new Extent(
        NumberFormats.formatPercent(start, 1),
        NumberFormats.formatPercent(width, 1),
        width >= MIN_LABELLED_FRACTION);
  }

  private double toWidthFraction(long time) {
    return (double) (Math.min(Math.max(time, from), now) - from) / (now - from);
  }

  private long getEndTime(TaskInfo task) {
    return task.getEndedAt() == 0 ? now : task.getEndedAt();
  }

  /** Returns the range's length, or less if no task started that early. */
  public long getDisplayedMillis() {
    return now - from;
  }

  public List<Track> getTracks() {
    return tracks;
  }
}
