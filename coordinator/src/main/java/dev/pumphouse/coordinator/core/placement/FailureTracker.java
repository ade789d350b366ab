package dev.pumphouse.coordinator.core.placement;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.pumphouse.coordinator.core.connections.AgentPresence;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.state.Agent;
import dev.pumphouse.coordinator.core.state.ClusterState;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.proto.AttemptInfo;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps tasks from the agents that have failed them, or that fail what other agents complete. An
 * agent is excluded only while another could run the task, so no task is left without an agent.
 *
 * <p>A task stays in its definition's queue, in order, until it is offered to an agent that has
 * failed it. Only then does it get requirements of its own, and so another queue.
 *
 * <p>While the tracked tasks fill their share of memory, no further task is tracked. Such a task
 * still spends no attempt on a start failure, and still avoids the suspended agents.
 */
public final class FailureTracker {
  /** A task that this many agents could not start is taken to fail everywhere. */
  private static final int MAX_START_FAILURE_AGENTS = 10;

  /** A task that is on one host each time that host fails is taken to be the cause. */
  private static final int MAX_HOST_FAILURES_PER_AGENT = 5;

  /** How long a retry waits for another agent, unless the agent that failed it is still failing. */
  private static final long RETRY_PREFERENCE_MILLIS = 30_000;

  private static final long TASK_OVERHEAD_BYTES = 500;
  private static final long AGENT_ENTRY_BYTES = 50;

  /** A task's failures since it last ran. Agents are given by id. */
  private static final class TaskFailures {
    final long createdAtMillis;
    final Set<String> startFailureAgents = new HashSet<>();
    final Map<String, Integer> hostFailureCounts = new HashMap<>();

    /** Null while the task has its definition's requirements. */
    @Nullable Requirements requirements;

    long countedBytes;

    TaskFailures(long createdAtMillis) {
      this.createdAtMillis = createdAtMillis;
    }

    long estimateBytes() {
      int excludedCount = requirements == null ? 0 : requirements.excludedAgents().size();
      return TASK_OVERHEAD_BYTES
          + AGENT_ENTRY_BYTES
              * (startFailureAgents.size() + hostFailureCounts.size() + excludedCount);
    }
  }

  private final ClusterState state;
  private final CoreClock clock;
  private final Map<Task, TaskFailures> failuresByTask = new LinkedHashMap<>();
  private final Set<DefinitionPlacement> definitionsWithSuspensions = new LinkedHashSet<>();
  private final DefinitionHealthCache healthCache;
  private final long maxTaskFailureBytes;
  private long taskFailureBytes;
  private boolean exclusionsChanged;

  FailureTracker(ClusterState state, CoreClock clock, CoordinatorLimits limits) {
    this.healthCache =
        new DefinitionHealthCache(state.memory, limits.getMaxDefinitionHealthBytes());
    this.maxTaskFailureBytes = limits.getMaxTaskFailureBytes();
    this.state = state;
    this.clock = clock;
  }

  /**
   * Records how an attempt ended on {@code agent}. Returns whether the task never started and must
   * be requeued, with no attempt spent.
   */
  public boolean recordOutcome(Task task, Agent agent, TaskOutcome outcome) {
    updateHealth(task, agent.getId(), outcome);
    boolean requeue =
        outcome.hasFailure() && recordStartFailure(task, agent.getId(), outcome.getStartFailure());
    if (isTracked(task)) {
      if (requeue) {
        recountBytes(getFailures(task));
      } else {
        untrackTask(task);
      }
    }
    return requeue;
  }

  private void untrackTask(Task task) {
    addBytes(-requireNonNull(failuresByTask.remove(task)).countedBytes);
  }

  private void recountBytes(TaskFailures failures) {
    long bytes = failures.estimateBytes();
    addBytes(bytes - failures.countedBytes);
    failures.countedBytes = bytes;
  }

  private void addBytes(long delta) {
    taskFailureBytes += delta;
    state.memory.failureRecordBytes += delta;
  }

  private boolean recordStartFailure(Task task, String agentId, StartFailure startFailure) {
    if (startFailure == StartFailure.START_FAILURE_HOST) {
      return getFailures(task).hostFailureCounts.merge(agentId, 1, Integer::sum)
          < MAX_HOST_FAILURES_PER_AGENT;
    }
    if (startFailure != StartFailure.START_FAILURE_TASK) {
      return false;
    }
    Set<String> failedAgents = getFailures(task).startFailureAgents;
    failedAgents.add(agentId);
    return failedAgents.size() < MAX_START_FAILURE_AGENTS
        && hasCandidate(
            DefinitionPlacement.of(task.definition).requirements.withExcludedAgents(failedAgents));
  }

  /** If {@code task} cannot be tracked, returns a new record that is not kept. */
  private TaskFailures getFailures(Task task) {
    TaskFailures failures = failuresByTask.get(task);
    if (failures == null) {
      failures = new TaskFailures(clock.getMonotonicMillis());
      if (hasCapacity()) {
        failuresByTask.put(task, failures);
      }
    }
    return failures;
  }

  private boolean hasCapacity() {
    return taskFailureBytes < maxTaskFailureBytes;
  }

  /**
   * Many tasks fail for reasons of their own. So an agent that started the tasks which it failed is
   * suspended only once another agent has completed one of them.
   */
  private void updateHealth(Task task, String agentId, TaskOutcome outcome) {
    DefinitionPlacement definition = DefinitionPlacement.of(task.definition);
    boolean unstarted = outcome.getStartFailure() == StartFailure.START_FAILURE_TASK;
    boolean failed =
        (outcome.getState() == State.STATE_FAILED || outcome.getState() == State.STATE_TIMED_OUT)
            && outcome.getStartFailure() != StartFailure.START_FAILURE_HOST;
    if (definition.health == null && failed && (unstarted || task.hasRetriesLeft())) {
      definition.health = new DefinitionHealth();
    }
    DefinitionHealth health = definition.health;
    if (health != null && failed) {
      if (!health.isFailing(agentId)) {
        health.forgetAgents(id -> state.findAgent(id) == null);
      }
      boolean workerFailed = outcome.getFailure().getCause() == Cause.CAUSE_WORKER_START;
      if (health.recordFailure(agentId, workerFailed) || unstarted) {
        trySuspend(definition, health, agentId);
      }
    } else if (health != null && outcome.getState() == State.STATE_COMPLETED) {
      health.recordSuccess(agentId);
      for (AttemptInfo attempt : task.execution.getEarlierAttemptsList()) {
        trySuspend(definition, health, attempt.getAgentId());
      }
    }
    if (health != null) {
      healthCache.recountBytes(health);
    }
  }

  private void trySuspend(DefinitionPlacement definition, DefinitionHealth health, String agentId) {
    if (health.trySuspend(agentId, clock.getMonotonicMillis())) {
      definitionsWithSuspensions.add(definition);
      updateRequirements(definition);
    }
  }

  /** Returns whether the task has failed, and has not run since. */
  boolean isTracked(Task task) {
    return !failuresByTask.isEmpty() && failuresByTask.containsKey(task);
  }

  /** Returns null if the task has its definition's requirements. */
  @Nullable Requirements findOwnRequirements(Task task) {
    return isTracked(task) ? getFailures(task).requirements : null;
  }

  /** Gives {@code task} requirements of its own, if it should avoid {@code agent}. */
  void excludeIfFailedOn(Task task, Agent agent) {
    if ((task.getAttemptNumber() > 1 && hasCapacity()) || isTracked(task)) {
      TaskFailures failures = getFailures(task);
      Requirements requirements = computeRequirements(task, failures);
      if (requirements.excludedAgents().contains(agent.getId())) {
        failures.requirements = requirements;
      }
      recountBytes(failures);
    }
  }

  /** Excludes agents for as long as a candidate remains, the least promising agents first. */
  private Requirements computeRequirements(Task task, TaskFailures failures) {
    DefinitionPlacement definition = DefinitionPlacement.of(task.definition);
    Requirements requirements = definition.requirements.withExcludedAgents(Set.of());
    requirements = tryExclude(requirements, failures.startFailureAgents);
    requirements = tryExclude(requirements, definition.requirements.excludedAgents());
    requirements = tryExclude(requirements, failures.hostFailureCounts.keySet());
    boolean timedOut =
        clock.getMonotonicMillis() - failures.createdAtMillis >= RETRY_PREFERENCE_MILLIS;
    // The owner's own tasks hold slots that this task can have next, however long they run.
    boolean expectsSlot = OwnerPlacement.of(task.getOwner()).heldSlotCount > 0;
    for (AttemptInfo attempt : Lists.reverse(task.execution.getEarlierAttemptsList())) {
      String agentId = attempt.getAgentId();
      if (!timedOut
          || (expectsSlot && definition.health != null && definition.health.isFailing(agentId))) {
        requirements = tryExclude(requirements, Set.of(agentId));
      }
    }
    return requirements;
  }

  /** Excludes all of {@code agentIds} or, if that would leave no candidate, none. */
  private Requirements tryExclude(Requirements requirements, Set<String> agentIds) {
    Set<String> excluded = new HashSet<>(agentIds);
    excluded.removeIf(id -> state.findAgent(id) == null);
    if (excluded.isEmpty()) {
      return requirements;
    }
    excluded.addAll(requirements.excludedAgents());
    Requirements narrowed = requirements.withExcludedAgents(excluded);
    return hasCandidate(narrowed) ? narrowed : requirements;
  }

  /** A disconnected agent counts, since after a coordinator's restart agents return one by one. */
  private boolean hasCandidate(Requirements requirements) {
    return state
        .streamAgents()
        .anyMatch(
            agent ->
                AgentPlacement.of(agent).isInService() && requirements.isSatisfiedBy(agent.spec));
  }

  private void updateRequirements(DefinitionPlacement definition) {
    Requirements previous = definition.requirements;
    definition.requirements =
        tryExclude(
            definition.requirements.withExcludedAgents(Set.of()), listSuspendedAgents(definition));
    definition.queue = null;
    exclusionsChanged |= !previous.equals(definition.requirements);
  }

  private Set<String> listSuspendedAgents(DefinitionPlacement definition) {
    return definition.health == null
        ? Set.of()
        : definition.health.listSuspendedAgents(clock.getMonotonicMillis());
  }

  /**
   * Recomputes every exclusion, since suspensions expire and agents come and go. Returns whether
   * any has changed since the last call.
   */
  boolean refreshExclusions() {
    definitionsWithSuspensions.forEach(this::updateRequirements);
    boolean changed = exclusionsChanged;
    exclusionsChanged = false;
    definitionsWithSuspensions.removeIf(definition -> listSuspendedAgents(definition).isEmpty());
    failuresByTask.keySet().stream().filter(Task::hasEnded).toList().forEach(this::untrackTask);
    for (Map.Entry<Task, TaskFailures> entry : failuresByTask.entrySet()) {
      TaskFailures failures = entry.getValue();
      Requirements previous = failures.requirements;
      if (previous != null) {
        Requirements current = computeRequirements(entry.getKey(), failures);
        failures.requirements = current.excludedAgents().isEmpty() ? null : current;
        changed |= !previous.equals(current);
        recountBytes(failures);
      }
    }
    return changed;
  }

  /** Returns a clause, or nothing, for each reason that keeps a suitable agent from a task. */
  String describeUnusedAgents(Requirements requirements) {
    String excludedNames =
        state
            .streamAgents()
            .filter(agent -> requirements.excludedAgents().contains(agent.getId()))
            .map(Agent::getName)
            .collect(Collectors.joining(", "));
    String quarantineClause =
        state
            .streamAgents()
            .filter(agent -> AgentPresence.of(agent).isQuarantined())
            .filter(agent -> requirements.withExcludedAgents(Set.of()).isSatisfiedBy(agent.spec))
            .findFirst()
            .map(
                agent ->
                    "; agent "
                        + agent.getName()
                        + " is quarantined: "
                        + AgentPresence.of(agent).quarantineReason)
            .orElse("");
    return excludedNames.isEmpty()
        ? quarantineClause
        : "; it avoids "
            + excludedNames
            + ", where it or similar tasks have failed"
            + quarantineClause;
  }
}
