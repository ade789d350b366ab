package dev.pumphouse.coordinator.core.placement;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.common.util.Durations;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.model.RequestValidator;
import dev.pumphouse.coordinator.core.state.Agent;
import dev.pumphouse.coordinator.core.state.BoundDefinition;
import dev.pumphouse.coordinator.core.state.ClusterState;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.TaskOwner;
import dev.pumphouse.proto.AgentSpec;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Indexes the waiting tasks and the free slots, so that the cost of a match does not depend on
 * their number. No search visits a task that cannot be placed. Such a task is in a label group with
 * no agents, in the {@link ExclusionKeyTable}, in an unranked queue of an owner at its worker
 * limit, or among the delayed tasks.
 */
public final class SchedulingQueues {
  private static final long QUEUE_BYTES = 600;
  private static final long GROUP_BYTES = 600;
  private static final long GROUP_MEMBER_BYTES = 120;

  private record QueueKey(TaskOwner owner, LabelGroup group, int priority) {}

  public final FailureTracker failures;
  public final WarmWorkerPlanner warmWorkers;

  /** For the waiting tasks that are in their initial delay, or in a retry backoff. */
  public final TaskTimers delays;

  /** For the live tasks that have a deadline, until it has passed. */
  final TaskTimers deadlines;

  /** For the tasks that are past their deadline, and that their agent is expected to end. */
  private final TaskTimers deadlineRechecks;

  private final CoreClock clock;
  final ExclusionKeyTable exclusionKeys = new ExclusionKeyTable();

  // Where an assignment or a prefetch may have become possible. Placement clears both sets.
  final Set<LabelGroup> dirtyGroups = new LinkedHashSet<>();
  final Set<ReadyQueue> dirtyQueues = new LinkedHashSet<>();

  private final Map<Requirements, LabelGroup> groups = new LinkedHashMap<>();
  private final Map<QueueKey, ReadyQueue> queues = new LinkedHashMap<>();
  private final Set<AgentPlacement> availableAgents = new LinkedHashSet<>();

  private @Nullable ReadyQueue lastDirtyQueue;
  private long sequence;
  private int slotCount;

  public SchedulingQueues(ClusterState state, CoreClock clock, CoordinatorLimits limits) {
    this.clock = clock;
    failures = new FailureTracker(state, clock, limits);
    warmWorkers = new WarmWorkerPlanner(state, availableAgents);
    delays = new TaskTimers(clock);
    deadlines = new TaskTimers(clock);
    deadlineRechecks = new TaskTimers(clock);
  }

  /** Returns the number of slots on the agents that accept tasks. */
  public int getSlotCount() {
    return slotCount;
  }

  public void addTask(Task task) {
    ReadyQueue queue = getQueue(task);
    queue.add(task);
    if (queue.size() == 1) {
      updatePlaceable(queue);
    }
    if (!queue.equals(lastDirtyQueue) || dirtyQueues.isEmpty()) {
      dirtyQueues.add(queue);
      lastDirtyQueue = queue;
    }
  }

  /** Starts the timers of a task that is new or has been recovered, and queues it if it waits. */
  public void admitTask(Task task) {
    if (task.hasDeadline()) {
      deadlines.startTimer(
          task,
          task.computeRemainingMillis(task.attributes.getDeadlineMillis(), clock.getWallMillis()));
    }
    if (!task.isWaiting()) {
      return;
    }
    long delayMillis = task.computeRemainingDelayMillis(clock.getWallMillis());
    if (delayMillis > 0) {
      delays.startTimer(task, delayMillis);
    } else {
      addTask(task);
    }
  }

  public void releaseDelayedTasks() {
    for (Task task = delays.pollDueTask(); task != null; task = delays.pollDueTask()) {
      addTask(task);
    }
  }

  /** Must be called when {@code task} ends. */
  public void cancelTimers(Task task) {
    delays.cancelTimer(task);
    deadlines.cancelTimer(task);
    deadlineRechecks.cancelTimer(task);
  }

  /** Returns a task that is past its deadline, once, or again after {@link #recheckDeadline}. */
  public @Nullable Task pollOverdueTask() {
    Task task = deadlines.pollDueTask();
    return task != null ? task : deadlineRechecks.pollDueTask();
  }

  public void recheckDeadline(Task task, long intervalMillis) {
    deadlineRechecks.startTimer(task, intervalMillis);
  }

  /**
   * Returns the monotonic time at which the next delay or deadline is due, or {@link
   * Long#MAX_VALUE}.
   */
  public long getNextTimerMillis() {
    return Math.min(
        delays.getNextDueMillis(),
        Math.min(deadlines.getNextDueMillis(), deadlineRechecks.getNextDueMillis()));
  }

  public boolean isPastDeadline(Task task) {
    return task.hasDeadline() && deadlines.getRemainingMillis(task) == 0;
  }

  /** Returns the queue's next task that may start. {@link #takeTask} removes that task. */
  @Nullable Task peekTask(ReadyQueue queue) {
    for (Task task = queue.peek(); task != null; task = queue.peek()) {
      // An overdue task may wait for a later transaction to end it.
      boolean startable = task.isWaiting() && !isPastDeadline(task);
      if (startable && !exclusionKeys.isAtLimit(task)) {
        return task;
      }
      queue.remove();
      if (startable) {
        exclusionKeys.addWaiter(task, queue);
      }
    }
    removePlaceable(queue);
    return null;
  }

  /** Like {@link #peekTask}, but first moves the tasks that avoid {@code agent} to other queues. */
  @Nullable Task peekTaskFor(ReadyQueue queue, AgentPlacement agent) {
    for (Task task = peekTask(queue); task != null; task = peekTask(queue)) {
      failures.excludeIfFailedOn(task, agent.agent);
      if (getQueue(task).equals(queue)) {
        return task;
      }
      addTask(queue.remove());
    }
    return null;
  }

  /** Whether every agent that serves {@code queue} may be given {@code task}. */
  boolean isUnrestricted(Task task, ReadyQueue queue) {
    return !failures.isTracked(task) && getQueue(task).equals(queue);
  }

  /** Returns tasks to the agents that they need no longer avoid. */
  public void refreshExclusions() {
    if (!failures.refreshExclusions()) {
      return;
    }
    for (ReadyQueue queue : List.copyOf(queues.values())) {
      if (!queue.group.requirements.excludedAgents().isEmpty()) {
        queue
            .removeMatching(task -> task.isWaiting() && !getQueue(task).equals(queue))
            .forEach(this::addTask);
        if (queue.size() == 0) {
          removePlaceable(queue);
        }
      }
    }
  }

  Task takeTask(ReadyQueue queue) {
    Task task = queue.remove();
    exclusionKeys.acquireKey(task);
    if (queue.size() == 0) {
      removePlaceable(queue);
    }
    return task;
  }

  /** Records that {@code task}, which was waiting in or for {@code queue}, has ended. */
  public void withdrawTask(Task task, ReadyQueue queue) {
    recordStaleEntry(queue);
    exclusionKeys.releaseKey(task, /* held= */ false, this::addTask);
  }

  void recordStaleEntry(ReadyQueue queue) {
    queue.recordStaleEntry();
    if (queue.size() == 0) {
      removePlaceable(queue);
    }
  }

  /** Returns the queue with the best rank among the queues that {@code agent} can serve. */
  @Nullable ReadyQueue findBestQueue(AgentPlacement agent) {
    ReadyQueue best = null;
    for (LabelGroup group : agent.labelGroups) {
      if (!group.rankedQueues.isEmpty()
          && (best == null || ReadyQueue.BY_RANK.compare(group.rankedQueues.first(), best) < 0)) {
        best = group.rankedQueues.first();
      }
    }
    return best;
  }

  /** Returns the queue for {@code task}, and creates that queue if necessary. */
  public ReadyQueue getQueue(Task task) {
    BoundDefinition definition = task.definition;
    Requirements ownRequirements = failures.findOwnRequirements(task);
    if (ownRequirements != null) {
      return getQueue(definition, ownRequirements);
    }
    DefinitionPlacement cache = DefinitionPlacement.of(definition);
    if (cache.queue == null || cache.queue.discarded) {
      cache.queue = getQueue(definition, cache.requirements);
    }
    return cache.queue;
  }

  private ReadyQueue getQueue(BoundDefinition definition, Requirements requirements) {
    LabelGroup group = getGroup(requirements);
    ReadyQueue queue =
        queues.computeIfAbsent(
            new QueueKey(definition.owner, group, definition.getOptions().getPriority()),
            key -> new ReadyQueue(OwnerPlacement.of(key.owner()), group, key.priority()));
    group.queues.add(queue);
    return queue;
  }

  private LabelGroup getGroup(Requirements requirements) {
    LabelGroup group = groups.get(requirements);
    if (group == null) {
      group = new LabelGroup(requirements);
      groups.put(requirements, group);
      for (AgentPlacement agent : availableAgents) {
        joinGroupIfSatisfied(agent, group);
      }
    }
    return group;
  }

  /** Makes the queue placeable if it has tasks and agents, and last among queues of equal rank. */
  void updatePlaceable(ReadyQueue queue) {
    removePlaceable(queue);
    if (queue.size() > 0 && !queue.group.agents.isEmpty()) {
      TreeSet<ReadyQueue> ownerQueues =
          queue.owner.placeableQueues.computeIfAbsent(
              queue.group, unused -> new TreeSet<>(ReadyQueue.BY_PRIORITY));
      if (!ownerQueues.isEmpty()) {
        queue.group.rankedQueues.remove(ownerQueues.first());
      }
      queue.rankSequence = ++sequence;
      queue.placeable = true;
      ownerQueues.add(queue);
      rankQueue(ownerQueues.first());
    }
  }

  private void removePlaceable(ReadyQueue queue) {
    if (queue.placeable) {
      queue.placeable = false;
      TreeSet<ReadyQueue> ownerQueues =
          requireNonNull(queue.owner.placeableQueues.get(queue.group));
      queue.group.rankedQueues.remove(ownerQueues.first());
      ownerQueues.remove(queue);
      if (ownerQueues.isEmpty()) {
        queue.owner.placeableQueues.remove(queue.group);
      } else {
        rankQueue(ownerQueues.first());
      }
    }
  }

  /** Ranks the owner's queues again, after its slot count or its worker limit has changed. */
  public void updateRanks(TaskOwner owner) {
    OwnerPlacement.of(owner)
        .placeableQueues
        .forEach(
            (group, ownerQueues) -> {
              group.rankedQueues.remove(ownerQueues.first());
              rankQueue(ownerQueues.first());
            });
  }

  private void rankQueue(ReadyQueue queue) {
    queue.rankSlotCount = queue.owner.heldSlotCount;
    if (queue.owner.isBelowWorkerLimit()) {
      queue.group.rankedQueues.add(queue);
      dirtyGroups.add(queue.group);
    }
  }

  /** Adds the agent's slots if the agent accepts tasks, and otherwise removes them. */
  public void updateAgentAvailability(Agent storedAgent) {
    AgentPlacement agent = AgentPlacement.of(storedAgent);
    if (agent.acceptsTasks() && availableAgents.add(agent)) {
      slotCount += agent.slots.size();
      warmWorkers.requestUpdate();
      agent.lastFreedSequence = ++sequence;
      agent.freeSlots.clear();
      agent.slots.stream().filter(slot -> slot.queue == null).forEach(agent.freeSlots::add);
      groups.values().forEach(group -> joinGroupIfSatisfied(agent, group));
    } else if (!agent.acceptsTasks() && availableAgents.remove(agent)) {
      slotCount -= agent.slots.size();
      warmWorkers.requestUpdate();
      for (LabelGroup group : agent.labelGroups) {
        group.agentsWithFreeSlots.remove(agent);
        group.agents.remove(agent);
        if (group.agents.isEmpty()) {
          group.queues.forEach(this::removePlaceable);
        }
      }
      agent.labelGroups.clear();
    }
  }

  private void joinGroupIfSatisfied(AgentPlacement agent, LabelGroup group) {
    if (group.requirements.isSatisfiedBy(agent.agent.spec)) {
      agent.labelGroups.add(group);
      group.agents.add(agent);
      if (group.agents.size() == 1) {
        group.queues.forEach(this::updatePlaceable);
      }
      offerFreeSlots(agent, group);
    }
  }

  SlotPlacement takeFreeSlot(AgentPlacement agent) {
    agent.labelGroups.forEach(group -> group.agentsWithFreeSlots.remove(agent));
    SlotPlacement slot = agent.freeSlots.removeFirst();
    agent.labelGroups.forEach(group -> offerFreeSlots(agent, group));
    return slot;
  }

  void returnFreeSlot(SlotPlacement slot) {
    AgentPlacement agent = slot.agent;
    if (availableAgents.contains(agent)) {
      agent.labelGroups.forEach(group -> group.agentsWithFreeSlots.remove(agent));
      agent.freeSlots.addFirst(slot);
      agent.lastFreedSequence = ++sequence;
      agent.labelGroups.forEach(group -> offerFreeSlots(agent, group));
    }
  }

  private void offerFreeSlots(AgentPlacement agent, LabelGroup group) {
    if (!agent.freeSlots.isEmpty()) {
      group.agentsWithFreeSlots.add(agent);
      if (!group.rankedQueues.isEmpty()) {
        dirtyGroups.add(group);
      }
    }
  }

  /** Estimates the size of the queues and groups. A queue's entry is counted with its task. */
  public long estimateBytes() {
    return QUEUE_BYTES * queues.size()
        + groups.values().stream()
            .mapToLong(group -> GROUP_BYTES + GROUP_MEMBER_BYTES * group.agents.size())
            .sum();
  }

  /** Discards the queues that have no task and no slot, and the groups that have no queue. */
  public void discardUnusedQueues() {
    queues.values().removeIf(queue -> queue.discarded = queue.size() == 0 && queue.slotCount == 0);
    for (LabelGroup group : groups.values()) {
      group.queues.removeIf(queue -> queue.discarded);
      if (group.queues.isEmpty()) {
        group.agents.forEach(agent -> agent.labelGroups.remove(group));
      }
    }
    groups.values().removeIf(group -> group.queues.isEmpty());
  }

  /** Explains in one sentence why {@code task}, which is waiting, has no slot. */
  public String explainWait(Task task) {
    long delayMillis = delays.getRemainingMillis(task);
    if (delayMillis > 0) {
      return (task.getAttemptNumber() > 1
              ? "attempt " + task.execution.getSpentAttempts() + " failed, and the next starts in "
              : "it has a delay of "
                  + Durations.format(RequestValidator.clampMillis(task.attributes.getDelayMillis()))
                  + ", which ends in ")
          + Durations.format(delayMillis);
    }
    ReadyQueue queue = getQueue(task);
    return (queue.group.agents.isEmpty()
            ? explainMissingAgent(task, queue.group.requirements)
            : explainMissingSlot(task, queue))
        + failures.describeUnusedAgents(queue.group.requirements);
  }

  private String explainMissingAgent(Task task, Requirements requirements) {
    if (!requirements.excludedAgents().isEmpty()) {
      return "the agents that it waits for are disconnected";
    }
    List<AgentSpec> labelledAgents =
        availableAgents.stream()
            .map(agent -> agent.agent.spec)
            .filter(requirements::hasLabels)
            .toList();
    if (labelledAgents.stream().anyMatch(requirements::hasCapabilities)) {
      return "its classes need Java "
          + requirements.javaVersion()
          + (requirements.usesPreview() ? " exactly, for --enable-preview" : " or later")
          + ", which no agent that could run it has";
    }
    if (!labelledAgents.isEmpty()) {
      return "no agent that could run it has the capabilities "
          + String.join(", ", task.definition.spec.getRequiredCapabilitiesList())
          + ": upgrade the agents";
    }
    return requirements.labels().isEmpty()
        ? "no agent is connected and taking tasks"
        : "no agent that takes tasks has the labels "
            + String.join(", ", task.definition.getOptions().getLabelsList());
  }

  private String explainMissingSlot(Task task, ReadyQueue queue) {
    if (exclusionKeys.isAtLimit(task)) {
      return "the exclusion key \""
          + task.getExclusionKey().replace("\0", "")
          + "\" is at its limit: "
          + exclusionKeys.getHolderCount(task.getExclusionKey())
          + " running";
    }
    if (!queue.owner.isBelowWorkerLimit()) {
      return "its session is at its limit of " + task.getOwner().getMaxWorkers() + " workers";
    }
    int groupSlotCount = queue.group.agents.stream().mapToInt(agent -> agent.slots.size()).sum();
    return groupSlotCount == 1
        ? "the one slot that could run it is busy"
        : "all " + groupSlotCount + " slots that could run it are busy";
  }
}
