package dev.pumphouse.it.agent;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.support.Wait;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A session's log lines, each as "LEVEL text". */
final class LogCollector {
  private final Pumphouse house;
  private final Map<String, List<String>> linesByTaskId = new HashMap<>();
  private final Set<String> endedTaskIds = new HashSet<>();

  LogCollector(Pumphouse house) {
    this.house = house;
    var unused =
        List.of(
            house.onLog(
                (task, level, text) ->
                    linesByTaskId
                        .computeIfAbsent(task.id(), id -> new ArrayList<>())
                        .add(level + " " + text)),
            house.onCompleted((task, state) -> endedTaskIds.add(task.id())));
  }

  /** Waits for the completion event of {@code task}, which follows its last log line. */
  List<String> awaitLines(TaskHandle<?> task) {
    Wait.until(task + " to end", () -> house.pump() >= 0 && endedTaskIds.contains(task.id()));
    return linesByTaskId.getOrDefault(task.id(), List.of());
  }
}
