package dev.pumphouse.coordinator.core.placement;

import dev.pumphouse.coordinator.core.state.Batch;
import dev.pumphouse.coordinator.core.state.Task;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The waiting tasks of one owner that have the same priority and the same label group. */
public final class ReadyQueue {
  /** Highest priority first; then the owner with the fewest slots; then the longest wait. */
  static final Comparator<ReadyQueue> BY_RANK =
      (a, b) -> {
        if (a.priority != b.priority) {
          return Integer.compare(b.priority, a.priority);
        }
        return a.rankSlotCount != b.rankSlotCount
            ? Integer.compare(a.rankSlotCount, b.rankSlotCount)
            : Long.compare(a.rankSequence, b.rankSequence);
      };

  static final Comparator<ReadyQueue> BY_PRIORITY =
      (a, b) -> Integer.compare(b.priority, a.priority);

  final OwnerPlacement owner;
  final LabelGroup group;
  final int priority;

  /** The number of slots that serve this queue. */
  int slotCount;

  /** The slots that serve this queue and may have capacity for prefetched tasks. */
  final Set<SlotPlacement> prefetchCandidates = new LinkedHashSet<>();

  // The sort key of BY_RANK. These fields change only while the queue is not in rankedQueues.
  int rankSlotCount;
  long rankSequence;

  /** Whether this queue is in {@link OwnerPlacement#placeableQueues}. */
  boolean placeable;

  /** Whether {@link SchedulingQueues} has discarded this queue. */
  boolean discarded;

  private final ArrayDeque<Task> inOrderTasks = new ArrayDeque<>();

  /** The tasks that were added out of submission order, so that they keep their position. */
  private final PriorityQueue<Task> requeuedTasks = new PriorityQueue<>(Task.BY_ORDER);

  private int staleEntryCount;

  ReadyQueue(OwnerPlacement owner, LabelGroup group, int priority) {
    this.owner = owner;
    this.group = group;
    this.priority = priority;
  }

  void add(Task task) {
    if (task.inReadyQueue) {
      return; // The task was assigned manually, and requeued before its stale entry was removed.
    }
    task.inReadyQueue = true;
    if (inOrderTasks.isEmpty() || inOrderTasks.getLast().order < task.order) {
      inOrderTasks.add(task);
    } else {
      requeuedTasks.add(task);
    }
  }

  /**
   * Estimates how many tasks follow {@code task} in each slot. A batch submits only a window of its
   * inputs, and one of unknown size is taken to be half done.
   */
  long estimateBacklogPerSlot(Task task) {
    Batch batch = task.definition.batch;
    long unstartedInputCount = 0;
    if (batch != null) {
      long inputCount = batch.spec.getSize();
      unstartedInputCount = inputCount == 0 ? task.batchIndex : inputCount - task.batchIndex - 1;
    }
    return Math.max(size(), unstartedInputCount) / Math.max(1, slotCount);
  }

  /** Returns the oldest entry, whose task may have stopped waiting. */
  @Nullable Task peek() {
    return selectOldestQueue().peek();
  }

  Task remove() {
    Task task = selectOldestQueue().remove();
    task.inReadyQueue = false;
    return task;
  }

  /** Removes and returns the entries that match. */
  List<Task> removeMatching(Predicate<Task> filter) {
    List<Task> matches =
        Stream.concat(inOrderTasks.stream(), requeuedTasks.stream()).filter(filter).toList();
    matches.forEach(task -> task.inReadyQueue = false);
    inOrderTasks.removeIf(task -> !task.inReadyQueue);
    requeuedTasks.removeIf(task -> !task.inReadyQueue);
    return matches;
  }

  private Queue<Task> selectOldestQueue() {
    return requeuedTasks.isEmpty()
            || (!inOrderTasks.isEmpty()
                && inOrderTasks.element().order < requeuedTasks.element().order)
        ? inOrderTasks
        : requeuedTasks;
  }

  int size() {
    return inOrderTasks.size() + requeuedTasks.size();
  }

  /** Counts a task that stopped waiting. Stale entries are removed in bulk, at amortized O(1). */
  void recordStaleEntry() {
    if (++staleEntryCount > size() / 2) {
      inOrderTasks.removeIf(ReadyQueue::unmarkIfStale);
      requeuedTasks.removeIf(ReadyQueue::unmarkIfStale);
      staleEntryCount = 0;
    }
  }

  private static boolean unmarkIfStale(Task task) {
    task.inReadyQueue = task.isWaiting();
    return !task.inReadyQueue;
  }
}
