package dev.pumphouse.coordinator.core.placement;

import dev.pumphouse.coordinator.core.state.BoundDefinition;
import org.jspecify.annotations.Nullable;

/** The placement state that the tasks of one definition share. */
final class DefinitionPlacement {
  final DurationEstimator estimator = new DurationEstimator();

  /** Caches the queue of the definition's tasks, which saves a map lookup for each task. */
  @Nullable ReadyQueue queue;

  /** Excludes the agents that {@link #health} has suspended. A change must clear {@link #queue}. */
  Requirements requirements;

  /** Null until a task fails in a way that lets another agent try it. */
  @Nullable DefinitionHealth health;

  private DefinitionPlacement(BoundDefinition definition) {
    requirements = Requirements.of(definition);
  }

  static DefinitionPlacement of(BoundDefinition definition) {
    if (definition.placementAttachment == null) {
      definition.placementAttachment = new DefinitionPlacement(definition);
    }
    return (DefinitionPlacement) definition.placementAttachment;
  }
}
