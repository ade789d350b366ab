package dev.pumphouse.coordinator.core.placement;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.TreeSet;

/** The queues that have equal {@link Requirements}, and the agents that satisfy those. */
final class LabelGroup {
  /** The least loaded agent first; among equals, the one freed last, whose workers are warm. */
  private static final Comparator<AgentPlacement> BY_LOAD =
      (a, b) -> {
        int byFreeShare =
            Long.compare(
                (long) b.freeSlots.size() * a.slots.size(),
                (long) a.freeSlots.size() * b.slots.size());
        return byFreeShare != 0
            ? byFreeShare
            : Long.compare(b.lastFreedSequence, a.lastFreedSequence);
      };

  final Requirements requirements;
  final Set<ReadyQueue> queues = new LinkedHashSet<>();

  /** The queues that could take a slot now, best rank first. */
  final TreeSet<ReadyQueue> rankedQueues = new TreeSet<>(ReadyQueue.BY_RANK);

  final Set<AgentPlacement> agents = new LinkedHashSet<>();
  final TreeSet<AgentPlacement> agentsWithFreeSlots = new TreeSet<>(BY_LOAD);

  LabelGroup(Requirements requirements) {
    this.requirements = requirements;
  }
}
