package dev.pumphouse.coordinator.core.state;

import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs an agent's tasks one at a time. The tasks after the first are prefetched. */
public final class Slot {
  /** Names a slot without keeping its agent in memory. */
  public record Location(String agentName, int slotIndex) {
    static final Location NONE = new Location("", 0);
  }

  public final Agent agent;
  public final int index;
  final Location location;
  final ArrayDeque<Task> tasks = new ArrayDeque<>();

  Slot(Agent agent, int index) {
    this.agent = agent;
    this.index = index;
    this.location = new Location(agent.getName(), index);
  }

  public @Nullable Task getRunningTask() {
    return tasks.peek();
  }

  public int getTaskCount() {
    return tasks.size();
  }

  public boolean isEmpty() {
    return tasks.isEmpty();
  }

  public List<Task> listTasks() {
    return List.copyOf(tasks);
  }

  /** Returns the task with this attempt id, which is nearly always the running task. */
  public @Nullable Task findTask(long attemptId) {
    Task running = tasks.peek();
    if (running == null || running.attemptId == attemptId) {
      return running;
    }
    return tasks.stream().filter(task -> task.attemptId == attemptId).findFirst().orElse(null);
  }
}
