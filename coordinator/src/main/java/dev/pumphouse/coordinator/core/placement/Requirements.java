package dev.pumphouse.coordinator.core.placement;

import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.coordinator.core.state.BoundDefinition;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.WorkerProfile;
import java.util.List;
import java.util.Set;

/**
 * What an agent must have to run a task.
 *
 * @param javaVersion the Java version of the task's classes, or zero if every agent can load them
 * @param usesPreview whether only a JDK of exactly {@code javaVersion} can load them
 * @param excludedAgents the ids of the agents that {@link FailureTracker} keeps the task from
 */
record Requirements(
    Set<String> labels,
    Set<String> capabilities,
    int javaVersion,
    boolean usesPreview,
    Set<String> excludedAgents) {
  static Requirements of(BoundDefinition definition) {
    // A script is compiled on its agent, and may use none of the application's classes.
    boolean loadsClasses =
        definition.spec.getKind() == Kind.KIND_JAVA
            || (definition.spec.getKind() == Kind.KIND_SCRIPT
                && !(definition.profile.getInit().getFunction().isEmpty()
                    && definition.profile.getReset().getFunction().isEmpty()));
    return of(
        definition.getOptions().getLabelsList(),
        definition.spec.getRequiredCapabilitiesList(),
        definition.profile,
        loadsClasses);
  }

  private static Requirements of(
      List<String> labels, List<String> capabilities, WorkerProfile profile, boolean loadsClasses) {
    int javaVersion = loadsClasses ? profile.getJavaVersion() : 0;
    return new Requirements(
        Set.copyOf(labels),
        Set.copyOf(capabilities),
        javaVersion,
        javaVersion != 0 && profile.getJvmOptionsList().contains("--enable-preview"),
        Set.of());
  }

  static Requirements ofWarmWorker(WorkerProfile profile) {
    return of(List.of(), List.of(Capabilities.WARM_WORKERS), profile, /* loadsClasses= */ true);
  }

  Requirements withExcludedAgents(Set<String> agentIds) {
    return new Requirements(labels, capabilities, javaVersion, usesPreview, Set.copyOf(agentIds));
  }

  boolean isSatisfiedBy(AgentSpec spec) {
    return hasLabels(spec)
        && hasCapabilities(spec)
        && (usesPreview
            ? spec.getJavaVersion() == javaVersion
            : spec.getJavaVersion() >= javaVersion)
        && !excludedAgents.contains(spec.getId());
  }

  boolean hasLabels(AgentSpec spec) {
    return spec.getLabelsList().containsAll(labels);
  }

  boolean hasCapabilities(AgentSpec spec) {
    return spec.getCapabilitiesList().containsAll(capabilities);
  }
}
