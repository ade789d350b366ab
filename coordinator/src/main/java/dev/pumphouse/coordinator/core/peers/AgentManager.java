package dev.pumphouse.coordinator.core.peers;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.common.util.Truncation;
import dev.pumphouse.coordinator.core.connections.AgentConnection;
import dev.pumphouse.coordinator.core.connections.AgentPresence;
import dev.pumphouse.coordinator.core.connections.TaskEventForwarder;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.model.RequestValidator;
import dev.pumphouse.coordinator.core.placement.DurationEstimator;
import dev.pumphouse.coordinator.core.state.Agent;
import dev.pumphouse.coordinator.core.state.Slot;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.TaskOwner;
import dev.pumphouse.coordinator.core.tasks.TaskLifecycle;
import dev.pumphouse.proto.AgentFrame;
import dev.pumphouse.proto.AgentHello;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.ToAgentFrame;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Admits agents, handles their messages, and removes the agents whose lease has expired. */
public final class AgentManager extends PeerManager<ToAgentFrame, AgentConnection> {
  private static final int MAX_QUARANTINE_REASON_CHARS = 1000;

  public AgentManager(PeerContext context) {
    super(context);
  }

  public void onFrame(FrameSink<ToAgentFrame> sink, AgentFrame frame) {
    AgentConnection connection = connections.get(sink);
    try {
      if (connection == null && frame.hasHello()) {
        connection = admitAgent(sink, frame.getHello(), frame.getSentAt());
      }
      if (connection == null) {
        return; // The agent has a newer stream, whose hello superseded this frame.
      }
      AgentPresence presence = AgentPresence.of(connection.agent);
      presence.lastReceivedAtMillis = context.clock().getMonotonicMillis();
      presence.roundTripMicros = Integer.toUnsignedLong(frame.getRoundTripMicros());
      if (!frame.getQuarantineReason().equals(presence.quarantineReason)) {
        presence.quarantineReason =
            Truncation.truncate(frame.getQuarantineReason(), MAX_QUARANTINE_REASON_CHARS);
        context.queues().updateAgentAvailability(connection.agent);
      }
      connection.recordReceivedFrame(
          frame.getMessagesCount(), frame.getSequence(), frame.getSentAt());
      for (AgentMessage message : frame.getMessagesList()) {
        if (connection.equals(presence.connection)) {
          handleMessage(connection, message);
        }
      }
    } catch (RequestRejectedException rejection) {
      closeConnection(sink, rejection);
    }
  }

  @Override
  void onDisconnected(AgentConnection connection) {
    connection.untrackOwners();
    connection.threadDumps.failAllRequests();
    AgentPresence.of(connection.agent).connection = null;
    context.queues().updateAgentAvailability(connection.agent);
  }

  private AgentConnection admitAgent(FrameSink<ToAgentFrame> sink, AgentHello hello, long sentAt) {
    RequestValidator.checkAgent(hello.getSpec());
    if (context.state().findAgent(hello.getSpec().getId()) == null) {
      removePredecessor(hello);
      context.transaction().write(Change.newBuilder().setAgentJoined(hello.getSpec()));
    }
    Agent agent = requireNonNull(context.state().findAgent(hello.getSpec().getId()));
    AgentPresence presence = AgentPresence.of(agent);
    if (sentAt < presence.lastHelloSentAt) {
      // This hello omits the attempts that started since, which would be requeued and run twice.
      throw RequestRejectedException.superseded();
    }
    presence.lastHelloSentAt = sentAt;
    if (presence.connection != null) {
      closeConnection(presence.connection.sink, RequestRejectedException.superseded());
    }
    AgentConnection connection =
        new AgentConnection(
            sink, context.flushScheduler(), agent, context.leases().toLeaseSettings());
    connections.put(sink, connection);
    presence.connection = connection;
    reconcileOwners(connection, hello);
    reconcileAttempts(connection, hello);
    if (hello.getDraining() || agent.draining) {
      drainAgent(agent);
    }
    context.queues().updateAgentAvailability(agent);
    return connection;
  }

  /**
   * Removes the agent that a new agent replaces. If the data directory may be a copy, as on a
   * cloned host, the predecessor may be alive, and so it keeps its lease.
   */
  private void removePredecessor(AgentHello hello) {
    Agent predecessor = context.state().findAgent(hello.getReplaces());
    if (predecessor == null) {
      return;
    }
    String oldIdentity = predecessor.spec.getDirectoryIdentity();
    String newIdentity = hello.getSpec().getDirectoryIdentity();
    boolean dead =
        (oldIdentity.isEmpty() || newIdentity.isEmpty())
            ? AgentPresence.of(predecessor).connection == null
            : oldIdentity.equals(newIdentity);
    if (dead) {
      requeueUnstartedTasks(predecessor, hello.getLastStartedAttemptsList());
      removeAgent(predecessor, "agent " + predecessor.getName() + " died, and was started again");
    }
  }

  /** A slot starts its attempts in the order of their ids. */
  private void requeueUnstartedTasks(Agent deadAgent, List<Long> lastStartedAttemptIds) {
    List<Slot> slots = deadAgent.getSlots();
    for (int index = 0; index < Math.min(slots.size(), lastStartedAttemptIds.size()); index++) {
      for (Task task : slots.get(index).listTasks()) {
        if (Long.compareUnsigned(task.attemptId, lastStartedAttemptIds.get(index)) > 0) {
          context.lifecycle().requeueUnstartedTask(task);
        }
      }
    }
  }

  /**
   * Tells the agent to drop the listed owners that need no workers. A hello can list any id, so a
   * blackboard is sent only if the stored state assigns the agent a task of that owner. For other
   * owners the agent keeps its idle workers, and gets the blackboard with its next task.
   */
  private void reconcileOwners(AgentConnection connection, AgentHello hello) {
    // After a restore, an id may have been issued to another owner. Only a held attempt proves that
    // it has not.
    boolean restored = !context.history().containsPosition(hello.getPosition());
    Set<Long> heldAttempts = Set.copyOf(hello.getHeldAttemptsList());
    Set<TaskOwner> assignedOwners =
        connection.agent.listTasks().stream()
            .filter(task -> !restored || heldAttempts.contains(task.attemptId))
            .map(Task::getOwner)
            .collect(Collectors.toSet());
    for (long id : hello.getSessionsList()) {
      TaskOwner owner = context.state().findOwner(id);
      if (owner == null || !owner.needsWorkers() || (restored && !assignedOwners.contains(owner))) {
        connection.send(AgentInstruction.newBuilder().setSession(id).setDropSession(true).build());
      } else if (assignedOwners.contains(owner)) {
        connection.sendBlackboard(owner);
      } else {
        connection.trackOwner(owner);
      }
    }
  }

  /** Requeues the assigned attempts that the agent lacks, and kills those not assigned to it. */
  private void reconcileAttempts(AgentConnection connection, AgentHello hello) {
    Set<Long> unknownAttempts = new LinkedHashSet<>(hello.getHeldAttemptsList());
    for (Task task : connection.agent.listTasks()) {
      StopSpec stop = task.getStopRequest();
      if (!unknownAttempts.remove(task.attemptId)) {
        context.lifecycle().requeueUnstartedTask(task);
      } else if (stop != null) {
        connection.sendStop(task.attemptId, stop);
      }
    }
    for (long attemptId : unknownAttempts) {
      connection.sendStop(attemptId, TaskLifecycle.KILL);
      // After a restore from a backup, the agent may hold ids that this store has not yet issued.
      if (attemptId < RequestValidator.NUMBER_LIMIT) {
        context.placement().reserveAttemptId(attemptId);
      }
    }
  }

  private void handleMessage(AgentConnection connection, AgentMessage message) {
    Agent agent = connection.agent;
    if (Integer.toUnsignedLong(message.getSlot()) >= agent.getSlots().size()) {
      throw RequestRejectedException.invalid(
          "AgentMessage.slot is "
              + Integer.toUnsignedString(message.getSlot())
              + ", but the agent's slot count is "
              + agent.getSlots().size());
    }
    Slot slot = agent.getSlots().get(message.getSlot());
    switch (message.getMessageCase()) {
      case REQUEUED -> {
        connection.incrementEpoch(slot);
        requeuePrefetchedTasks(slot, message.getAttemptId());
      }
      case DRAINING -> drainAgent(agent);
      case THREAD_DUMP ->
          connection.threadDumps.completeRequests(message.getAttemptId(), message.getThreadDump());
      case SESSION_DROPPED -> connection.onOwnerDropped(message.getSessionDropped());
      case LEAVING -> {
        connection.requestFlush();
        agent.listTasks().forEach(context.lifecycle()::requeueUnstartedTask);
        removeAgent(agent, "the agent left");
      }
      case OUTCOMES -> {
        RequestValidator.checkOutcomes(message.getOutcomes());
        OutcomeBatchBuilder.forEach(
            message.getOutcomes(),
            (attemptId, outcome) ->
                handleOutcome(slot, attemptId, outcome, message.getFirstInWorker()));
      }
      default -> {
        Task task = slot.findTask(message.getAttemptId());
        if (task != null) { // Otherwise the attempt was marked LOST.
          handleAttemptReport(task, message);
        }
      }
    }
  }

  private void handleOutcome(
      Slot slot, long attemptId, TaskOutcome outcome, boolean firstInWorker) {
    Task task = slot.findTask(attemptId);
    if (task == null) {
      return; // The outcome is a duplicate, or the attempt was marked LOST.
    }
    if (context.queues().failures.recordOutcome(task, slot.agent, outcome)) {
      context.lifecycle().requeueUnstartedTask(task);
      return;
    }
    AgentPresence.of(slot.agent).endedAttemptCount++;
    if (outcome.getMicros() > 0 && !firstInWorker) {
      DurationEstimator.of(task.definition).addSample(outcome.getMicros());
    }
    context
        .lifecycle()
        .endAttempt(
            task, outcome.hasFailure() ? outcome.toBuilder().clearStartFailure().build() : outcome);
  }

  private void handleAttemptReport(Task task, AgentMessage message) {
    switch (message.getMessageCase()) {
      case STARTED ->
          TaskEventForwarder.forwardStarted(
              task, message.getStarted(), context.clock().getWallMillis());
      case PROGRESS -> context.lifecycle().recordProgress(task, message.getProgress());
      case LOG -> context.lifecycle().recordLogLine(task, message.getLog());
      case CHUNK -> TaskEventForwarder.forwardChunk(task, message.getChunk());
      case CALL -> context.calls().routeCall(task, message.getCall());
      default ->
          throw RequestRejectedException.invalid(
              "AgentMessage has an unknown type: the agent may be newer than the coordinator");
    }
  }

  private void requeuePrefetchedTasks(Slot slot, long keptAttemptId) {
    for (Task task : slot.listTasks()) {
      // The estimate was too low, so the prefetched tasks timed out in the agent's queue.
      DurationEstimator.of(task.definition).reset();
      if (task.attemptId != keptAttemptId) {
        context.lifecycle().requeueUnstartedTask(task);
      }
    }
    context.placement().suspendPrefetch(slot);
  }

  public void drainAgent(Agent agent) {
    if (!agent.draining) {
      context.transaction().write(Change.newBuilder().setAgentDraining(agent.getId()));
    }
    AgentConnection connection = AgentPresence.of(agent).connection;
    if (connection != null) {
      connection.send(AgentInstruction.newBuilder().setDrain(true).build());
    }
    context.queues().updateAgentAvailability(agent);
  }

  /** Marks every attempt of the agent LOST, since each attempt may have started. */
  private void removeAgent(Agent agent, String reason) {
    AgentConnection connection = AgentPresence.of(agent).connection;
    if (connection != null) {
      closeConnection(connection.sink, RequestRejectedException.tryAgain(reason));
    }
    TaskOutcome lost = TaskOutcomes.of(State.STATE_LOST, Cause.CAUSE_LOST_AGENT, reason);
    agent.listTasks().forEach(task -> context.lifecycle().endAttempt(task, lost));
    context.transaction().write(Change.newBuilder().setAgentRemoved(agent.getId()));
  }

  public void renewLeases() {
    for (Agent agent : context.state().listAgents()) {
      AgentPresence.of(agent).lastReceivedAtMillis = context.clock().getMonotonicMillis();
    }
  }

  /**
   * Removes the agents whose lease has expired, and keeps the other connections alive. If many
   * tasks are lost at once, further agents are left for the next call.
   */
  public void checkLeases() {
    int remainingTaskCount = context.leases().limits.getMaxBulkTaskCount();
    for (Agent agent : context.state().listAgents()) {
      AgentPresence presence = AgentPresence.of(agent);
      if (remainingTaskCount > 0
          && context
              .leases()
              .hasExpired(presence.lastReceivedAtMillis, presence.connection != null)) {
        remainingTaskCount -= agent.listTasks().size();
        long leaseMillis = context.leases().limits.leaseMillis();
        removeAgent(
            agent,
            "agent "
                + agent.getName()
                + (leaseMillis == 0
                    ? " ended with its application"
                    : " was silent for its whole lease of " + Durations.format(leaseMillis)));
      } else if (presence.connection != null) {
        presence.connection.keepAlive(context.leases().limits.getHeartbeatMillis());
        presence.connection.threadDumps.failExpiredRequests(context.clock().getMonotonicMillis());
      }
    }
  }
}
