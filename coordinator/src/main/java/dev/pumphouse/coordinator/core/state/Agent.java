package dev.pumphouse.coordinator.core.state;

import dev.pumphouse.proto.AgentSpec;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An agent process, from its first hello until it leaves or its lease expires. */
public final class Agent {
  private static final long OVERHEAD_BYTES = 1000;
  private static final long SLOT_BYTES = 250;

  public final AgentSpec spec;
  final List<Slot> slots;
  public boolean draining;

  @NotStored public @Nullable Object presenceAttachment;
  @NotStored public @Nullable Object placementAttachment;

  Agent(AgentSpec spec) {
    this.spec = spec;
    // A manual agent declares no slots. Its tasks are in one slot that placement never offers.
    this.slots =
        IntStream.range(0, Math.max(1, spec.getSlots()))
            .mapToObj(index -> new Slot(this, index))
            .toList();
  }

  long estimateBytes() {
    return OVERHEAD_BYTES + spec.getSerializedSize() + SLOT_BYTES * slots.size();
  }

  public String getId() {
    return spec.getId();
  }

  public String getName() {
    return spec.getName();
  }

  /** Returns an unmodifiable list. */
  public List<Slot> getSlots() {
    return slots;
  }

  public List<Task> listTasks() {
    return slots.stream().flatMap(slot -> slot.tasks.stream()).toList();
  }
}
