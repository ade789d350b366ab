package dev.pumphouse.coordinator.core.placement;

import dev.pumphouse.coordinator.core.state.TaskOwner;
import dev.pumphouse.proto.Counts;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeSet;

/** The slots that one owner holds, and the owner's queues that compete for more. */
public final class OwnerPlacement {
  final TaskOwner owner;
  int heldSlotCount;

  /** The sequence number, from {@link ExclusionKeyTable}, of the owner's last key acquisition. */
  long lastKeySequence;

  /**
   * The queues with tasks that some agent could run, highest priority first. Only the first queue
   * of each label group competes with other owners, so the number of priorities costs nothing.
   */
  final Map<LabelGroup, TreeSet<ReadyQueue>> placeableQueues = new LinkedHashMap<>();

  /** How many warm workers each agent keeps, as {@link WarmWorkerPlanner} has decided. */
  final Map<AgentPlacement, Integer> warmWorkerShares = new LinkedHashMap<>();

  private OwnerPlacement(TaskOwner owner) {
    this.owner = owner;
  }

  public static OwnerPlacement of(TaskOwner owner) {
    if (owner.placementAttachment == null) {
      owner.placementAttachment = new OwnerPlacement(owner);
    }
    return (OwnerPlacement) owner.placementAttachment;
  }

  /** Counts the owner's tasks by state. Each held slot counts as one running task. */
  public Counts countTasks() {
    return owner
        .outcomeCounts
        .toCounts()
        .setQueued(Math.max(0, owner.liveTaskCount - heldSlotCount))
        .setRunning(Math.min(owner.liveTaskCount, heldSlotCount))
        .build();
  }

  /** A closed owner may hold no slot: its waiting tasks are being cancelled. */
  boolean isBelowWorkerLimit() {
    int maxWorkers = owner.getMaxWorkers();
    return !owner.closed && (maxWorkers == 0 || heldSlotCount < Integer.toUnsignedLong(maxWorkers));
  }

  boolean isAboveWorkerLimit() {
    int maxWorkers = owner.getMaxWorkers();
    return owner.closed || (maxWorkers > 0 && heldSlotCount > maxWorkers);
  }
}
