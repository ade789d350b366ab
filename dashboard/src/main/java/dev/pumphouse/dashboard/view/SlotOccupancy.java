package dev.pumphouse.dashboard.view;

import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.TaskInfo;
import dev.pumphouse.proto.TaskPage;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which task runs in which slot.
 *
 * @param isComplete false if the running tasks did not fit in one response
 */
public record SlotOccupancy(Map<SlotKey, TaskInfo> tasks, boolean isComplete) {
  record SlotKey(String agent, int slot) {
    static SlotKey of(TaskInfo task) {
      return new SlotKey(task.getAgent(), task.getSlot());
    }
  }

  public static SlotOccupancy of(TaskPage running) {
    return new SlotOccupancy(
        running.getTasksList().stream()
            .collect(Collectors.toMap(SlotKey::of, task -> task, (first, second) -> second)),
        running.getNext() == 0);
  }

  public @Nullable TaskInfo getTask(AgentInfo agent, int slot) {
    return tasks.get(new SlotKey(agent.getName(), slot));
  }
}
