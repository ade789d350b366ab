package dev.pumphouse.coordinator.core.placement;

import dev.pumphouse.coordinator.core.connections.AgentPresence;
import dev.pumphouse.coordinator.core.state.Agent;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The placement state of one agent. */
final class AgentPlacement {
  final Agent agent;
  final AgentPresence presence;
  final List<SlotPlacement> slots;
  final ArrayDeque<SlotPlacement> freeSlots = new ArrayDeque<>();

  /** The label groups whose requirements the agent meets. */
  final Set<LabelGroup> labelGroups = new LinkedHashSet<>();

  /** The sequence number, from {@link SchedulingQueues}, of the last time a slot became free. */
  long lastFreedSequence;

  private AgentPlacement(Agent agent) {
    this.agent = agent;
    this.presence = AgentPresence.of(agent);
    this.slots = agent.getSlots().stream().map(slot -> new SlotPlacement(this, slot)).toList();
  }

  static AgentPlacement of(Agent agent) {
    if (agent.placementAttachment == null) {
      agent.placementAttachment = new AgentPlacement(agent);
    }
    return (AgentPlacement) agent.placementAttachment;
  }

  long countSlotsOf(OwnerPlacement owner) {
    return slots.stream()
        .filter(slot -> slot.queue != null && slot.queue.owner.equals(owner))
        .count();
  }

  boolean acceptsTasks() {
    return presence.connection != null && isInService();
  }

  /** Whether the agent accepts tasks whenever it is connected. */
  boolean isInService() {
    return !agent.draining && agent.spec.getSlots() > 0 && !presence.isQuarantined();
  }
}
