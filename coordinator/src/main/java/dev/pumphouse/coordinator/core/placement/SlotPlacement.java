package dev.pumphouse.coordinator.core.placement;

import dev.pumphouse.coordinator.core.state.Slot;
import dev.pumphouse.coordinator.core.state.Task;
import org.jspecify.annotations.Nullable;

/** The placement state of one slot. */
final class SlotPlacement {
  final AgentPlacement agent;
  final Slot stored;

  /** The queue that the slot serves, or null while the slot is free. */
  @Nullable ReadyQueue queue;

  long heldSinceMillis;

  /** The sum of {@link Task#expectedMicros} over the slot's tasks. */
  long expectedMicros;

  /**
   * True after the agent requeued this slot's prefetched tasks, or after recovery. Disables
   * prefetch until the running task ends.
   */
  boolean stalled;

  SlotPlacement(AgentPlacement agent, Slot stored) {
    this.agent = agent;
    this.stored = stored;
  }

  static SlotPlacement of(Slot slot) {
    return AgentPlacement.of(slot.agent).slots.get(slot.index);
  }
}
