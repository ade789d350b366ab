package dev.pumphouse.coordinator.core.placement;

import dev.pumphouse.coordinator.core.state.Task;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;

/** For each exclusion key, the number of tasks that hold the key, and the tasks that wait. */
final class ExclusionKeyTable {
  /** Highest priority first; among equals, the owner that acquired a key least recently. */
  private static final Comparator<Task> BY_WAKE_ORDER =
      Comparator.<Task>comparingLong(task -> -(long) task.definition.getOptions().getPriority())
          .thenComparingLong(task -> OwnerPlacement.of(task.getOwner()).lastKeySequence)
          .thenComparing(Task.BY_ORDER);

  private record WaiterGroup(OwnerPlacement owner, LabelGroup labelGroup) {}

  private static final class ExclusionKeyState {
    int holderCount;

    /** Grouped, so that a task with no suitable agent, or at a worker limit, blocks no others. */
    final Map<WaiterGroup, PriorityQueue<Task>> waiters = new LinkedHashMap<>();
  }

  private final Map<String, ExclusionKeyState> keys = new HashMap<>();
  private long acquisitionSequence;

  int getHolderCount(String key) {
    ExclusionKeyState state = keys.get(key);
    return state == null ? 0 : state.holderCount;
  }

  boolean isAtLimit(Task task) {
    return !task.getExclusionKey().isEmpty()
        && getHolderCount(task.getExclusionKey())
            >= Math.max(1, Integer.toUnsignedLong(task.attributes.getExclusionLimit()));
  }

  void addWaiter(Task task, ReadyQueue queue) {
    getKeyState(task)
        .waiters
        .computeIfAbsent(
            new WaiterGroup(queue.owner, queue.group), unused -> new PriorityQueue<>(BY_WAKE_ORDER))
        .add(task);
  }

  void acquireKey(Task task) {
    if (!task.getExclusionKey().isEmpty()) {
      getKeyState(task).holderCount++;
      OwnerPlacement.of(task.getOwner()).lastKeySequence = ++acquisitionSequence;
    }
  }

  /**
   * Wakes the first waiter of each group at the task's key.
   *
   * @param held whether {@code task} held the key, or was only about to acquire the key
   */
  void releaseKey(Task task, boolean held, Consumer<Task> wake) {
    String key = task.getExclusionKey();
    ExclusionKeyState state = key.isEmpty() ? null : keys.get(key);
    if (state == null) {
      return;
    }
    state.holderCount -= held ? 1 : 0;
    List<Task> woken = new ArrayList<>();
    for (PriorityQueue<Task> queue : state.waiters.values()) {
      Task next = queue.poll();
      while (next != null && !next.isWaiting()) {
        next = queue.poll();
      }
      if (next != null) {
        woken.add(next);
      }
    }
    woken.sort(BY_WAKE_ORDER);
    woken.forEach(wake);
    state.waiters.values().removeIf(Queue::isEmpty);
    if (state.holderCount == 0 && state.waiters.isEmpty()) {
      keys.remove(key);
    }
  }

  private ExclusionKeyState getKeyState(Task task) {
    return keys.computeIfAbsent(task.getExclusionKey(), unused -> new ExclusionKeyState());
  }
}
