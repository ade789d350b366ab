package dev.pumphouse.coordinator.core.placement;

import static dev.pumphouse.coordinator.core.state.Transaction.newChangeBuilder;
import static java.util.Objects.requireNonNull;

import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.core.connections.AgentConnection;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.model.RequestValidator;
import dev.pumphouse.coordinator.core.state.Agent;
import dev.pumphouse.coordinator.core.state.BoundDefinition;
import dev.pumphouse.coordinator.core.state.ClusterState;
import dev.pumphouse.coordinator.core.state.Schedule;
import dev.pumphouse.coordinator.core.state.Slot;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.TaskOwner;
import dev.pumphouse.coordinator.core.state.Transaction;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.Assign;
import dev.pumphouse.proto.Assigned;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Assigns tasks to slots.
 *
 * <p>A slot is sent about one round trip of short tasks in advance. Placement never has to revoke a
 * prefetched task, because the agent requeues it after a timeout. That timeout bounds the wait
 * behind a slow task, the wait while another slot is idle, and the delay of a higher priority.
 */
public final class Placement {
  /** How long an owner keeps a slot against a queue of equal rank, to limit worker swaps. */
  private static final long QUANTUM_MILLIS = 250;

  private static final long MIN_REFILL_LATENCY_MICROS = 10_000;
  private static final long MAX_REFILL_LATENCY_MICROS = 250_000;

  /** How long a busy agent delays outcomes, so that they share a frame. */
  private static final long AGENT_LINGER_MICROS = 1000L * Protocol.LINGER_MILLIS;

  private static final long PREFETCH_GRACE_MILLIS = 100;
  private static final int MAX_PREFETCH_COUNT = 16_384;

  /** Bounds the transaction in which an agent's tasks are lost or requeued together. */
  private static final int MAX_AGENT_PREFETCH_COUNT = 2 * MAX_PREFETCH_COUNT;

  private static final int MAX_ASSIGN_BYTES = 2 << 20;

  private final ClusterState state;
  private final Transaction transaction;
  private final CoreClock clock;
  private final SchedulingQueues queues;
  private final ToLongFunction<Task> onDispatch;
  private final Set<SlotPlacement> dirtySlots = new LinkedHashSet<>();
  private @Nullable SlotPlacement lastDirtySlot;
  private long minAttemptId;

  /**
   * @param onDispatch is called for the first task of each {@link Assign}. Returns the milliseconds
   *     until that task's deadline, or zero for no deadline.
   */
  public Placement(
      ClusterState state,
      Transaction transaction,
      CoreClock clock,
      SchedulingQueues queues,
      ToLongFunction<Task> onDispatch) {
    this.state = state;
    this.transaction = transaction;
    this.clock = clock;
    this.queues = queues;
    this.onDispatch = onDispatch;
  }

  /** Rebuilds the slots and the queues from the stored state, after a restart. */
  public void recoverQueues() {
    for (Agent agent : state.listAgents()) {
      for (SlotPlacement slot : AgentPlacement.of(agent).slots) {
        Task running = slot.stored.getRunningTask();
        if (running != null) {
          occupySlot(slot, queues.getQueue(running));
          slot.stalled = true;
          slot.stored.listTasks().forEach(queues.exclusionKeys::acquireKey);
        }
      }
    }
    state.retention.tasks.streamLiveOldestFirst().forEach(queues::admitTask);
  }

  /**
   * Makes every later attempt id greater than {@code attemptId}. The journal records the gap with
   * the next assignment.
   */
  public void reserveAttemptId(long attemptId) {
    minAttemptId = Math.max(minAttemptId, attemptId + 1);
  }

  /** Must be called just before {@code task} is removed from {@code storedSlot}. */
  public void onLeavingSlot(Task task, Slot storedSlot) {
    SlotPlacement slot = SlotPlacement.of(storedSlot);
    slot.expectedMicros -= task.expectedMicros;
    if (task.equals(storedSlot.getRunningTask())) {
      slot.stalled = false;
    }
    queues.exclusionKeys.releaseKey(task, /* held= */ true, queues::addTask);
    if (!slot.equals(lastDirtySlot)) {
      dirtySlots.add(slot);
      lastDirtySlot = slot;
    }
  }

  /** Prefetches nothing more to {@code slot} until its running task, if any, has ended. */
  public void suspendPrefetch(Slot slot) {
    SlotPlacement.of(slot).stalled = !slot.isEmpty();
  }

  public void assignManually(Task task, Agent agent) {
    SlotPlacement slot = AgentPlacement.of(agent).slots.get(0);
    if (slot.queue == null) {
      occupySlot(slot, queues.getQueue(task));
    }
    queues.delays.cancelTimer(task);
    queues.exclusionKeys.acquireKey(task);
    assignTasks(slot, List.of(task));
    queues.recordStaleEntry(queues.getQueue(task));
  }

  /** Updates each owner's share of the slots, then fills free slots, and then prefetches. */
  public void placeTasks() {
    queues.warmWorkers.updateShares();
    dirtySlots.forEach(this::refillOrReleaseSlot);
    dirtySlots.clear();
    lastDirtySlot = null;
    while (!queues.dirtyGroups.isEmpty()) {
      LabelGroup group = queues.dirtyGroups.iterator().next();
      fillFreeSlots(group);
      queues.dirtyGroups.remove(group);
    }
    queues.dirtyQueues.forEach(this::prefetchTasks);
    queues.dirtyQueues.clear();
    // A prefetch can empty a queue and so mark its group dirty, but a prefetch frees no slot.
    queues.dirtyGroups.clear();
  }

  private void refillOrReleaseSlot(SlotPlacement slot) {
    ReadyQueue queue = slot.queue;
    if (queue == null) {
      return;
    }
    if (slot.stored.isEmpty()) {
      Task next = mayKeepSlot(slot, queue) ? queues.peekTaskFor(queue, slot.agent) : null;
      // Keeping the slot would also withhold the exclusion key from tasks for other agents.
      if (next == null || !next.getExclusionKey().isEmpty()) {
        releaseSlot(slot, queue);
        return;
      }
      assignTasks(slot, List.of(queues.takeTask(queue)));
    }
    queue.prefetchCandidates.add(slot);
    queues.dirtyQueues.add(queue);
  }

  private void fillFreeSlots(LabelGroup group) {
    while (!group.rankedQueues.isEmpty() && !group.agentsWithFreeSlots.isEmpty()) {
      AgentPlacement agent = group.agentsWithFreeSlots.first();
      ReadyQueue queue = requireNonNull(queues.findBestQueue(agent));
      agent = preferWarmAgent(agent, queue);
      if (queues.peekTaskFor(queue, agent) != null) {
        SlotPlacement slot = queues.takeFreeSlot(agent);
        Task task = queues.takeTask(queue);
        occupySlot(slot, queue);
        assignTasks(slot, List.of(task));
        queue.prefetchCandidates.add(slot);
        queues.dirtyQueues.add(queue);
      }
    }
  }

  /**
   * Returns an agent that has an unused warm worker and a free slot for the queue, or {@code
   * agent}.
   */
  private AgentPlacement preferWarmAgent(AgentPlacement agent, ReadyQueue queue) {
    Map<AgentPlacement, Integer> shares = queue.owner.warmWorkerShares;
    if (shares.isEmpty()) {
      return agent;
    }
    return Stream.concat(Stream.of(agent), shares.keySet().stream())
        .filter(candidate -> shares.containsKey(candidate) && !candidate.freeSlots.isEmpty())
        .filter(
            candidate -> shares.getOrDefault(candidate, 0) > candidate.countSlotsOf(queue.owner))
        .filter(candidate -> queue.equals(queues.findBestQueue(candidate)))
        .findFirst()
        .orElse(agent);
  }

  private void occupySlot(SlotPlacement slot, ReadyQueue queue) {
    slot.queue = queue;
    slot.heldSinceMillis = clock.getMonotonicMillis();
    addToSlotCount(queue, 1);
  }

  private void releaseSlot(SlotPlacement slot, ReadyQueue queue) {
    slot.queue = null;
    queue.prefetchCandidates.remove(slot);
    addToSlotCount(queue, -1);
    queues.returnFreeSlot(slot);
  }

  private void addToSlotCount(ReadyQueue queue, int delta) {
    queue.slotCount += delta;
    queue.owner.heldSlotCount += delta;
    queues.updatePlaceable(queue);
    queues.updateRanks(queue.owner.owner);
  }

  /** Whether the slot may take more tasks from its queue, or must drain for a better queue. */
  private boolean mayKeepSlot(SlotPlacement slot, ReadyQueue queue) {
    if (!slot.agent.acceptsTasks() || queue.owner.isAboveWorkerLimit()) {
      return false;
    }
    // An owner at its worker limit has no ranked queue, but its own priorities must still apply.
    for (TreeSet<ReadyQueue> ownerQueues : queue.owner.placeableQueues.values()) {
      ReadyQueue sibling = ownerQueues.first();
      if (!sibling.equals(queue)
          && sibling.group.agents.contains(slot.agent)
          && mustYieldSlot(slot, queue, sibling)) {
        return false;
      }
    }
    ReadyQueue best = queues.findBestQueue(slot.agent);
    return best == null || best.equals(queue) || !mustYieldSlot(slot, queue, best);
  }

  private boolean mustYieldSlot(SlotPlacement slot, ReadyQueue queue, ReadyQueue competitor) {
    if (competitor.priority != queue.priority) {
      return competitor.priority > queue.priority;
    }
    int excessSlots =
        competitor.owner.equals(queue.owner)
            ? 1
            : queue.owner.heldSlotCount - competitor.owner.heldSlotCount;
    return excessSlots > 1
        || (excessSlots == 1
            && clock.getMonotonicMillis() - slot.heldSinceMillis >= QUANTUM_MILLIS);
  }

  private void prefetchTasks(ReadyQueue queue) {
    int maxPerSlot = queue.size() / Math.max(1, queue.slotCount) + 1;
    for (int remaining = queue.prefetchCandidates.size(); remaining > 0; remaining--) {
      Task next = queues.peekTask(queue);
      if (next == null || estimateMicros(next) > MAX_REFILL_LATENCY_MICROS) {
        return;
      }
      SlotPlacement slot = queue.prefetchCandidates.iterator().next();
      queue.prefetchCandidates.remove(slot);
      if (!slot.stalled && mayKeepSlot(slot, queue) && prefetchToSlot(slot, queue, maxPerSlot)) {
        queue.prefetchCandidates.add(slot);
      }
    }
  }

  /** Returns whether the slot has capacity for more prefetched tasks. */
  private boolean prefetchToSlot(SlotPlacement slot, ReadyQueue queue, int maxCount) {
    long latencyMicros = estimateRefillLatencyMicros(slot.agent);
    long targetMicros = latencyMicros + AGENT_LINGER_MICROS;
    long maxTaskMicros = 4 * latencyMicros;
    int runningMicros = requireNonNull(slot.stored.getRunningTask()).expectedMicros;
    if (runningMicros > maxTaskMicros) {
      return false;
    }
    long prefetchedMicros = slot.expectedMicros - runningMicros;
    int slotShare = MAX_AGENT_PREFETCH_COUNT / slot.agent.slots.size();
    long argumentBytes = 0;
    List<Task> tasks = new ArrayList<>();
    boolean hasCapacity = true;
    while (tasks.size() < maxCount) {
      Task task = queues.peekTask(queue);
      if (task == null) {
        break;
      }
      int taskMicros = estimateMicros(task);
      hasCapacity =
          taskMicros <= maxTaskMicros
              && queues.isUnrestricted(task, queue)
              && prefetchedMicros < targetMicros
              && argumentBytes < MAX_ASSIGN_BYTES
              && slot.stored.getTaskCount() + tasks.size()
                  <= Math.min(slotShare, getMaxPrefetchCount(task.definition));
      if (!hasCapacity) {
        break;
      }
      tasks.add(queues.takeTask(queue));
      prefetchedMicros += taskMicros;
      argumentBytes += task.argument.size() + task.attributes.getContext().size();
    }
    if (!tasks.isEmpty()) {
      assignTasks(slot, tasks);
    }
    return hasCapacity;
  }

  /**
   * The limit grows with the number of samples behind the duration estimate. A prefetched task
   * waits for at most one worker start.
   */
  private static long getMaxPrefetchCount(BoundDefinition definition) {
    long maxCount =
        Math.min(MAX_PREFETCH_COUNT, 2 * DurationEstimator.of(definition).getSampleCount());
    return definition.isCommand()
        ? maxCount
        : Math.min(maxCount, definition.profile.getMaxTasksPerWorker());
  }

  /** Estimates the time from an agent's report of an outcome until the agent has a new task. */
  private static long estimateRefillLatencyMicros(AgentPlacement agent) {
    return Math.max(
        MIN_REFILL_LATENCY_MICROS,
        Math.min(MAX_REFILL_LATENCY_MICROS, 3 * agent.presence.roundTripMicros));
  }

  /**
   * Returns {@link DurationEstimator#UNKNOWN} for a task that must neither be prefetched nor have
   * prefetched tasks behind it.
   */
  private static int estimateMicros(Task task) {
    BoundDefinition definition = task.definition;
    boolean startsJvm = !definition.isCommand() && definition.profile.getMaxTasksPerWorker() <= 1;
    return startsJvm
            || definition.owner instanceof Schedule
            || !task.getExclusionKey().isEmpty()
            || task.getAttemptNumber() > 1
            || task.hasDeadline()
        ? DurationEstimator.UNKNOWN
        : DurationEstimator.of(definition).getMeanMicros();
  }

  /**
   * Sends one {@link Assign} for each sequence of tasks with one definition and context, after that
   * definition.
   */
  private void assignTasks(SlotPlacement slot, List<Task> tasks) {
    AgentConnection connection = requireNonNull(slot.agent.presence.connection);
    TaskOwner owner = tasks.get(0).getOwner();
    long firstAttemptId = Math.max(state.nextAttemptId, minAttemptId);
    long prefetchTimeoutMillis =
        PREFETCH_GRACE_MILLIS
            + (5 * estimateRefillLatencyMicros(slot.agent) + AGENT_LINGER_MICROS) / 1000;
    Assigned.Builder change =
        Assigned.newBuilder()
            .setAgent(connection.agent.getId())
            .setSlot(slot.stored.index)
            .setFirstAttemptId(firstAttemptId);
    for (int i = 0; i < tasks.size(); ) {
      Task first = tasks.get(i);
      connection.sendDefinition(first.definition);
      Assign.Builder assign =
          Assign.newBuilder()
              .setSlot(slot.stored.index)
              .setEpoch(connection.getEpoch(slot.stored))
              .setDefinition(first.definition.spec.getId())
              .setFirstAttemptId(firstAttemptId + i)
              .setAttempt(first.getAttemptNumber())
              .setContext(first.attributes.getContext())
              .setBacklogPerSlot(requireNonNull(slot.queue).estimateBacklogPerSlot(first))
              .setReplaceable(first.hasRetriesLeft() || !first.getExclusionKey().isEmpty())
              .setDeadlineMillis(onDispatch.applyAsLong(first))
              .setPrefetchTimeoutMillis((int) prefetchTimeoutMillis);
      if (first.hasDeadline()) { // Such a task is never prefetched, so it is assigned alone.
        assign
            .setTaskDeadlineMillis(
                RequestValidator.clampMillis(first.attributes.getDeadlineMillis()))
            .setTaskRemainingMillis(queues.deadlines.getRemainingMillis(first));
      }
      int expectedMicros = estimateMicros(first);
      for (; i < tasks.size() && canShareAssign(first, tasks.get(i)); i++) {
        Task task = tasks.get(i);
        task.expectedMicros = expectedMicros;
        slot.expectedMicros += expectedMicros;
        assign.addTasks(task.number).addArguments(task.argument);
        change.addTasks(task.number);
      }
      connection.sendInstruction(owner, AgentInstruction.newBuilder().setAssign(assign));
    }
    transaction.write(newChangeBuilder(owner).setAssigned(change));
  }

  private static boolean canShareAssign(Task first, Task next) {
    return next.definition.equals(first.definition)
        && next.attributes.getContext().equals(first.attributes.getContext());
  }
}
