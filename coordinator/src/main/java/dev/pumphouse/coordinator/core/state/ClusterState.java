package dev.pumphouse.coordinator.core.state;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.core.model.ControlCallLog;
import dev.pumphouse.coordinator.core.state.MemoryUsage.Category;
import dev.pumphouse.proto.Assigned;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.ControlCallRecord;
import dev.pumphouse.proto.Define;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.OutcomeAck;
import dev.pumphouse.proto.Publish;
import dev.pumphouse.proto.Requeued;
import dev.pumphouse.proto.ScheduleSpec;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskOutcome;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Everything that the coordinator stores. Only applying a {@link Change} modifies this state. */
public final class ClusterState {
  private static final int MAX_EARLIER_ATTEMPTS = 10;

  private final Map<Long, TaskOwner> owners = new LinkedHashMap<>();
  private final Map<String, Session> sessionsByName = new HashMap<>();
  private final Map<String, Session> sessionsByClientId = new HashMap<>();
  private final Map<String, Schedule> schedulesByName = new TreeMap<>();
  private final Map<String, Agent> agents = new LinkedHashMap<>();

  public final MemoryUsage memory = new MemoryUsage();
  public final TaskRetention retention = new TaskRetention(this::removeIfClosedAndEmpty);
  public final TaskStateCounts outcomeCounts = new TaskStateCounts();

  public final ControlCallLog controlCalls = new ControlCallLog();
  public long nextOwnerId = 1;
  public long nextAttemptId = 1;
  long nextOrder = 1;

  public List<TaskOwner> listOwners() {
    return List.copyOf(owners.values());
  }

  public List<Session> listSessions() {
    return owners.values().stream()
        .filter(Session.class::isInstance)
        .map(Session.class::cast)
        .toList();
  }

  /** Returns the schedules in the order of their names. */
  public List<Schedule> listSchedules() {
    return List.copyOf(schedulesByName.values());
  }

  public List<Agent> listAgents() {
    return List.copyOf(agents.values());
  }

  /** Unlike {@link #listAgents}, makes no copy. */
  public Stream<Agent> streamAgents() {
    return agents.values().stream();
  }

  public @Nullable TaskOwner findOwner(long id) {
    return owners.get(id);
  }

  public @Nullable Session findSessionByName(String name) {
    return sessionsByName.get(name);
  }

  public @Nullable Session findSessionByClientId(String clientId) {
    return sessionsByClientId.get(clientId);
  }

  public @Nullable Schedule findSchedule(String name) {
    return schedulesByName.get(name);
  }

  public @Nullable Agent findAgent(String id) {
    return agents.get(id);
  }

  void apply(Change change, long wallMillis) {
    switch (change.getChangeCase()) {
      case SUBMITTED -> applySubmitted(getOwner(change), change.getSubmitted(), wallMillis);
      case ASSIGNED -> applyAssigned(getOwner(change), change.getAssigned());
      case ENDED -> {
        TaskOwner owner = getOwner(change);
        OutcomeBatchBuilder.forEach(
            change.getEnded(),
            (number, outcome) ->
                applyEnded(requireNonNull(owner.findTask(number)), outcome, wallMillis));
      }
      case ACKNOWLEDGED -> applyAcknowledged(getSession(change), change.getAcknowledged());
      case CLIENT_ADVANCED -> getSession(change).clientSequence = change.getClientAdvanced();
      case ATTACHED -> applyAttached(change, wallMillis);
      case DETACHED -> applyDetached(getSession(change), change.getDropCode());
      case CLOSED -> applyClosed(getOwner(change), change.getReleaseLater());
      case DEFINED -> applyDefined(getSession(change), change.getDefined());
      case PUBLISHED -> applyPublished(getSession(change), change.getPublished());
      case MAX_WORKERS -> getSession(change).maxWorkers = change.getMaxWorkers();
      case BATCH_FORGOTTEN -> applyBatchForgotten(getSession(change), change.getBatchForgotten());
      case STOP_REQUESTED ->
          retention.updateExecution(
              getTask(change), state -> state.setStop(change.getStopRequested()));
      case REQUEUED -> applyRequeued(getTask(change), change.getRequeued());
      case REPEATED -> retention.markUnread(getSession(change), getTask(change));
      case CALL_DELIVERED -> {
        Task task = getTask(change);
        retention.updateExecution(
            task, state -> state.setCallsDelivered(change.getCallDelivered()));
        getSession(change).callingTasks.add(task);
      }
      case LOGGED -> applyLogged(getTask(change), change);
      case AGENT_JOINED -> applyAgentJoined(new Agent(change.getAgentJoined()));
      case AGENT_DRAINING -> getAgent(change.getAgentDraining()).draining = true;
      case AGENT_REMOVED -> removeAgent(change.getAgentRemoved());
      case SCHEDULE_SAVED -> applyScheduleSaved(change, wallMillis);
      case SCHEDULE_STATE_CHANGED -> getSchedule(change).state = change.getScheduleStateChanged();
      case SCHEDULE_RUN_RECORDED -> getSchedule(change).recordRun(change.getScheduleRunRecorded());
      default -> throw new IllegalStateException("unknown change " + change.getChangeCase());
    }
  }

  TaskOwner getOwner(Change change) {
    return requireNonNull(findOwner(change.getSession()), "Change.session is unknown");
  }

  Session getSession(Change change) {
    return (Session) getOwner(change);
  }

  private Schedule getSchedule(Change change) {
    return (Schedule) getOwner(change);
  }

  private Task getTask(Change change) {
    return requireNonNull(getOwner(change).findTask(change.getTask()), "Change.task is unknown");
  }

  Agent getAgent(String id) {
    return requireNonNull(findAgent(id), "a change names an unknown agent");
  }

  private void applyAgentJoined(Agent agent) {
    removeAgent(agent.getId());
    agents.put(agent.getId(), agent);
    memory.addBytes(Category.RESIDENT, agent.estimateBytes());
  }

  private void removeAgent(String id) {
    Agent removed = agents.remove(id);
    if (removed != null) {
      memory.addBytes(Category.RESIDENT, -removed.estimateBytes());
    }
  }

  private void applyLogged(Task task, Change change) {
    if (change.getLeavesHistory()) {
      retention.evictFromHistory(task);
    } else {
      retention.updateExecution(task, state -> state.setLog(change.getLogged()));
    }
  }

  private static void applyDetached(Session session, boolean dropCode) {
    session.endLease();
    if (dropCode) {
      session.dropCode();
    }
  }

  private static void applyBatchForgotten(Session session, String name) {
    Batch batch = session.findBatchByName(name);
    if (batch != null) {
      session.removeBatch(batch);
    }
  }

  private void applySubmitted(TaskOwner owner, Submit submit, long wallMillis) {
    BoundDefinition definition = requireNonNull(owner.findDefinition(submit.getDefinition()));
    for (int index = 0; index < submit.getArgumentsCount(); index++) {
      Task task = new Task(submit, index, definition, nextOrder++, wallMillis, TaskState.WAITING);
      owner.reserveNumber(task.number);
      retention.addTask(task);
      if (definition.batch != null) {
        definition.batch.recordSubmitted(task);
      }
    }
  }

  private void applyAssigned(TaskOwner owner, Assigned assigned) {
    Slot slot = getAgent(assigned.getAgent()).slots.get(assigned.getSlot());
    nextAttemptId = assigned.getFirstAttemptId();
    for (int i = 0; i < assigned.getTasksCount(); i++) {
      requireNonNull(owner.findTask(assigned.getTasks(i))).assignTo(slot, nextAttemptId++);
    }
  }

  /** Applies one row of a {@code Change.ended}. */
  void applyEnded(Task task, TaskOutcome outcome, long wallMillis) {
    if (task.slot != null) {
      task.endLocation = task.slot.location;
    }
    removeFromSlot(task);
    task.endedAt = wallMillis;
    outcomeCounts.add(outcome.getState(), 1);
    task.getOwner().outcomeCounts.add(outcome.getState(), 1);
    if (task.definition.batch != null) {
      task.definition.batch.recordEnded(outcome.getState());
    }
    retention.endTask(task, outcome);
  }

  private void applyRequeued(Task task, Requeued requeued) {
    task.transitionTo(TaskState.WAITING);
    removeFromSlot(task);
    if (requeued.hasSpent()) {
      retention.updateExecution(
          task,
          state -> {
            if (requeued.getSpent().getAttempt() != 0) {
              state.addEarlierAttempts(requeued.getSpent());
            }
            if (state.getEarlierAttemptsCount() > MAX_EARLIER_ATTEMPTS) {
              state.removeEarlierAttempts(0);
            }
            return state
                .setSpentAttempts(state.getSpentAttempts() + 1)
                .setNotBefore(requeued.getNotBefore());
          });
    }
  }

  private void removeFromSlot(Task task) {
    if (task.slot != null) {
      task.slot.tasks.remove(task);
      task.slot = null;
    }
    if (task.execution.getCallsDelivered() != 0 && task.getOwner() instanceof Session session) {
      retention.updateExecution(task, state -> state.clearCallsDelivered().clearCallsInDoubt());
      session.callingTasks.remove(task);
    }
  }

  private void applyAcknowledged(Session session, OutcomeAck ack) {
    for (int i = 0; i < ack.getTasksCount(); i++) {
      Task task = session.findTask(ack.getTasks(i));
      if (task != null && task.hasEnded()) {
        if (ack.hasDecodingFailure()
            && task.getState() == TaskState.UNREAD
            && task.getVisibleState() == State.STATE_COMPLETED) {
          reclassifyAsFailed(task, ack.getDecodingFailure());
        }
        Batch batch = task.getState() == TaskState.UNREAD ? task.definition.batch : null;
        retention.acknowledgeOutcome(session, task, ack.getForget());
        if (batch != null && ack.getUndelivered()) {
          batch.markUndelivered(task.batchIndex);
        }
      }
    }
  }

  private void reclassifyAsFailed(Task task, Failure failure) {
    outcomeCounts.reclassifyAsFailed();
    task.getOwner().outcomeCounts.reclassifyAsFailed();
    if (task.definition.batch != null) {
      task.definition.batch.counts.reclassifyAsFailed();
    }
    retention.reclassifyAsFailed(task, failure);
  }

  void addControlCall(ControlCallRecord call) {
    long earlierBytes = controlCalls.getByteCount();
    controlCalls.addRecord(call);
    memory.addBytes(Category.RESIDENT, controlCalls.getByteCount() - earlierBytes);
  }

  void addOwner(TaskOwner owner) {
    owners.put(owner.id, owner);
    nextOwnerId = Math.max(nextOwnerId, owner.id + 1);
  }

  void indexSession(Session session) {
    sessionsByClientId.put(session.hello.getClientId(), session);
    if (session.isNamed()) {
      sessionsByName.put(session.getName(), session);
    }
  }

  private void applyAttached(Change change, long wallMillis) {
    ClientHello hello = change.getAttached();
    boolean isNew = findOwner(change.getSession()) == null;
    if (isNew) {
      addOwner(new Session(change.getSession(), wallMillis, memory, hello));
    }
    Session session = getSession(change);
    if (isNew || !session.hello.getClientId().equals(hello.getClientId())) {
      session.endLease();
      sessionsByClientId.remove(session.hello.getClientId());
      session.hello = hello;
      session.generation++;
      session.clientSequence = 0;
      session.maxWorkers = hello.getMaxWorkers();
      session.clearDefinitions();
      indexSession(session);
    } else {
      session.restoreHooks(hello.getProfile());
      // A stored hello has a position only after a restore. The client then sends its definitions
      // again, and their ids are unique only within a generation.
      session.generation += hello.hasPosition() ? 1 : 0;
    }
    session.leased = true;
    session.recountBytes();
  }

  private void applyScheduleSaved(Change change, long wallMillis) {
    ScheduleSpec spec = change.getScheduleSaved();
    if (findOwner(change.getSession()) == null) {
      addOwner(new Schedule(change.getSession(), wallMillis, memory, spec));
    }
    Schedule schedule = getSchedule(change);
    schedule.applySpec(spec);
    schedulesByName.put(spec.getName(), schedule);
  }

  private void applyClosed(TaskOwner owner, boolean releaseLater) {
    owner.closed = true;
    owner.clearDefinitions();
    if (owner instanceof Session session) {
      clearSession(session, releaseLater);
    } else if (owner instanceof Schedule schedule) {
      schedulesByName.remove(schedule.getName());
      schedule.clear();
      schedule.recountBytes();
    }
    removeIfClosedAndEmpty(owner);
  }

  private void clearSession(Session session, boolean releaseLater) {
    session.endLease();
    sessionsByClientId.remove(session.hello.getClientId());
    sessionsByName.remove(session.getName(), session);
    session.hello = session.hello.toBuilder().clearProfile().build();
    session.streamBatches().toList().forEach(session::removeBatch);
    session.blackboard.clear();
    session.blackboardBytes = 0;
    session.recountBytes();
    if (releaseLater) {
      return;
    }
    for (Task task : session.streamTasks().filter(Task::hasEnded).toList()) {
      retention.acknowledgeOutcome(session, task, /* forgetKey= */ true);
    }
  }

  private void removeIfClosedAndEmpty(TaskOwner owner) {
    if (owner.closed && owner.tasks.isEmpty()) {
      owners.remove(owner.id);
      owner.uncountBytes();
    }
  }

  private static void applyDefined(Session session, Define define) {
    if (define.getClearTable()) {
      session.clearDefinitions();
    }
    Definition spec = define.getDefinition();
    session.addDefinition(spec, spec.hasBatch() ? session.saveBatch(spec.getBatch()) : null);
  }

  private static void applyPublished(Session session, Publish entry) {
    session.blackboardBytes +=
        Protocol.countBlackboardBytes(entry) - session.countBlackboardBytes(entry.getKey());
    if (entry.getValue().isEmpty()) {
      session.blackboard.remove(entry.getKey());
    } else {
      session.blackboard.put(entry.getKey(), entry);
    }
    session.recountBytes();
  }
}
