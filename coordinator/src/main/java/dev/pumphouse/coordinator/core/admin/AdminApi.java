package dev.pumphouse.coordinator.core.admin;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.common.protocol.TaskId;
import dev.pumphouse.coordinator.core.connections.AgentConnection;
import dev.pumphouse.coordinator.core.connections.AgentPresence;
import dev.pumphouse.coordinator.core.connections.OwnerPresence;
import dev.pumphouse.coordinator.core.connections.TaskActivity;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.peers.AgentManager;
import dev.pumphouse.coordinator.core.placement.OwnerPlacement;
import dev.pumphouse.coordinator.core.placement.SchedulingQueues;
import dev.pumphouse.coordinator.core.schedules.ScheduleManager;
import dev.pumphouse.coordinator.core.state.Agent;
import dev.pumphouse.coordinator.core.state.Batch;
import dev.pumphouse.coordinator.core.state.ClusterState;
import dev.pumphouse.coordinator.core.state.Schedule;
import dev.pumphouse.coordinator.core.state.Session;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.TaskOwner;
import dev.pumphouse.coordinator.core.tasks.TaskLifecycle;
import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.BatchCheckpointPage;
import dev.pumphouse.proto.BatchCheckpointQuery;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.EmptyMessage;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.FailureGroups;
import dev.pumphouse.proto.LogTail;
import dev.pumphouse.proto.ScheduleDetail;
import dev.pumphouse.proto.ScheduleInfo;
import dev.pumphouse.proto.ScheduleList;
import dev.pumphouse.proto.ScheduleSpec;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.StopTaskRequest;
import dev.pumphouse.proto.TaskDetail;
import dev.pumphouse.proto.TaskFilter;
import dev.pumphouse.proto.TaskInfo;
import dev.pumphouse.proto.TaskPage;
import dev.pumphouse.proto.TaskQuery;
import dev.pumphouse.proto.ThreadDump;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Implements the requests of control.proto. A method rejects a request by throwing {@link
 * RequestRejectedException}.
 */
public record AdminApi(
    ClusterState state,
    CoreClock clock,
    SchedulingQueues queues,
    TaskLifecycle lifecycle,
    AgentManager agents,
    ScheduleManager schedules) {
  private static final int DEFAULT_PAGE_SIZE = 50;
  private static final int MAX_PAGE_SIZE = 1000;

  private record FailureGroupKey(Cause cause, String type) {
    static FailureGroupKey of(Task task) {
      Failure failure = requireNonNull(task.outcome).getFailure();
      return new FailureGroupKey(failure.getCause(), failure.getType());
    }
  }

  public ClusterStatus getStatus() {
    long now = clock.getWallMillis();
    ClusterStatus.Builder status =
        ClusterStatus.newBuilder().setNow(now).setSchedules(state.listSchedules().size());
    Counts.Builder counts = state.outcomeCounts.toCounts();
    for (TaskOwner owner : state.listOwners()) {
      Counts ownerCounts = OwnerPlacement.of(owner).countTasks();
      counts
          .setQueued(counts.getQueued() + ownerCounts.getQueued())
          .setRunning(counts.getRunning() + ownerCounts.getRunning());
    }
    state.listSessions().stream()
        .filter(session -> !session.closed)
        .forEach(session -> status.addSessions(AdminViews.toSessionInfo(session)));
    state.listAgents().forEach(agent -> status.addAgents(AdminViews.toAgentInfo(agent)));
    return status.setCounts(counts).setOldestWaitingMillis(computeLongestWaitMillis(now)).build();
  }

  /** A task waits only from the end of its delay, so the oldest may not have waited longest. */
  private long computeLongestWaitMillis(long now) {
    long longestMillis = 0;
    Iterator<Task> tasks = state.retention.tasks.streamLiveOldestFirst().iterator();
    while (tasks.hasNext()) {
      Task task = tasks.next();
      if (task.isWaiting()) {
        long delayMillis = task.attributes.getDelayMillis();
        longestMillis = Math.max(longestMillis, -task.computeRemainingMillis(delayMillis, now));
        if (delayMillis == 0) {
          break;
        }
      }
    }
    return longestMillis;
  }

  public TaskPage listTasks(TaskFilter filter) {
    int limit =
        filter.getLimit() <= 0 ? DEFAULT_PAGE_SIZE : Math.min(filter.getLimit(), MAX_PAGE_SIZE);
    Set<State> states =
        filter.getStatesCount() == 0
            ? EnumSet.allOf(State.class)
            : EnumSet.copyOf(filter.getStatesList());
    Set<TaskOwner> owners =
        state.listOwners().stream()
            .filter(
                owner ->
                    filter.getSession().equals(owner.getLabel())
                        || filter.getSession().equals(Long.toString(owner.id)))
            .collect(Collectors.toSet());
    Stream<Task> candidates =
        filter.getHistory()
            ? state.retention.streamHistory().sorted(Task.BY_ORDER.reversed())
            : streamCandidates(states);
    List<Task> matches =
        candidates
            .filter(task -> filter.getBefore() == 0 || task.order < filter.getBefore())
            .filter(task -> states.contains(task.getVisibleState()))
            .filter(task -> filter.getSession().isEmpty() || owners.contains(task.getOwner()))
            .filter(task -> filter.getBatch() == 0 || isInBatch(task, filter.getBatch()))
            .filter(task -> filter.getName().isEmpty() || task.getName().contains(filter.getName()))
            .limit(limit + 1L)
            .toList();
    return TaskPage.newBuilder()
        .setNext(matches.size() > limit ? matches.get(limit - 1).order : 0)
        .addAllTasks(
            matches.stream()
                .limit(limit)
                .map(task -> AdminViews.toTaskInfo(task, /* withStack= */ false))
                .toList())
        .build();
  }

  private static boolean isInBatch(Task task, long batchId) {
    return task.definition.batch != null && task.definition.batch.spec.getId() == batchId;
  }

  /** Streams newest first. Running tasks are read from the slots, to avoid scanning the queue. */
  private Stream<Task> streamCandidates(Set<State> states) {
    if (states.equals(EnumSet.of(State.STATE_RUNNING))) {
      return state.listAgents().stream()
          .flatMap(agent -> agent.getSlots().stream())
          .flatMap(slot -> Stream.ofNullable(slot.getRunningTask()))
          .sorted(Task.BY_ORDER.reversed());
    }
    return state.retention.tasks.streamNewestFirst();
  }

  public TaskDetail getTask(TaskQuery query) {
    Task task = requireTask(query.getId());
    LogTail log = TaskActivity.getLog(task).getTail(query.getLogFrom());
    return TaskDetail.newBuilder()
        .setTask(AdminViews.toTaskInfo(task, /* withStack= */ true))
        .setWhy(AdminViews.explainState(task, queues))
        .setLocation(task.outcome == null ? "" : task.outcome.getLocation())
        .setJvm(task.outcome == null ? "" : AdminViews.describeJvm(task.outcome))
        .addAllEarlierAttempts(task.execution.getEarlierAttemptsList())
        .addAllLog(log.getLinesList())
        .setLogEnd(log.getEnd())
        .build();
  }

  /** Unless this method throws, one of the callbacks runs in a later transaction. */
  public void requestThreadDump(
      TaskQuery query, Consumer<ThreadDump> onDump, Consumer<RequestRejectedException> onFailure) {
    Task task = requireTask(query.getId());
    AgentConnection agent = AgentPresence.findConnection(task);
    String prefix = "cannot dump the threads of task " + task.getId() + ": ";
    if (task.definition.isCommand()) {
      throw RequestRejectedException.conflict(prefix + "it is a command, and has no worker");
    }
    if (task.hasEnded()) {
      throw RequestRejectedException.conflict(prefix + "it has ended");
    }
    if (agent == null || task.getVisibleState() != State.STATE_RUNNING) {
      throw RequestRejectedException.conflict(
          prefix
              + (task.isWaiting() ? "it is queued: " : "")
              + AdminViews.explainState(task, queues));
    }
    if (!agent.agent.spec.getCapabilitiesList().contains(Capabilities.THREAD_DUMPS)) {
      throw RequestRejectedException.conflict(
          prefix + "agent " + agent.agent.getName() + " must be upgraded for that");
    }
    ThreadDump.Builder dump =
        ThreadDump.newBuilder().setTask(AdminViews.toTaskInfo(task, /* withStack= */ false));
    agent.threadDumps.addRequest(
        task.attemptId,
        clock.getMonotonicMillis(),
        text -> onDump.accept(dump.setText(text).build()),
        onFailure);
  }

  public FailureGroups listFailureGroups() {
    Map<FailureGroupKey, List<Task>> groups =
        state
            .retention
            .streamFailedHistory()
            .collect(
                Collectors.groupingBy(
                    FailureGroupKey::of, LinkedHashMap::new, Collectors.toList()));
    return FailureGroups.newBuilder()
        .addAllGroups(
            groups.values().stream()
                .sorted(Comparator.comparingInt(tasks -> -tasks.size()))
                .map(AdminViews::toFailureGroup)
                .toList())
        .build();
  }

  public TaskInfo stopTask(StopTaskRequest request) {
    Task task = requireTask(request.getId());
    lifecycle.stopTask(task, request.getSpec());
    return AdminViews.toTaskInfo(task, /* withStack= */ false);
  }

  public BatchCheckpointPage getBatchCheckpoint(BatchCheckpointQuery query) {
    Batch batch =
        state.findOwner(query.getSession()) instanceof Session session
            ? session.findBatchByName(query.getBatch())
            : null;
    return batch == null
        ? BatchCheckpointPage.getDefaultInstance()
        : batch.getCheckpointPage(query.getFrom()).toBuilder()
            .addAllParameters(batch.spec.getParametersList())
            .build();
  }

  public EmptyMessage removeSession(String name) {
    Session session = state.findSessionByName(name);
    if (session == null) {
      throw RequestRejectedException.notFound("there is no session named \"" + name + "\"");
    }
    if (OwnerPresence.of(session).isAttached()) {
      throw RequestRejectedException.conflict(
          "session \"" + name + "\" is held by a client: " + session.hello.getDescription());
    }
    lifecycle.closeOwner(session);
    return EmptyMessage.getDefaultInstance();
  }

  public AgentInfo drainAgent(String nameOrId) {
    List<Agent> matches =
        state.listAgents().stream()
            .filter(agent -> agent.getId().equals(nameOrId) || agent.getName().equals(nameOrId))
            .toList();
    if (matches.isEmpty()) {
      throw RequestRejectedException.notFound("there is no agent \"" + nameOrId + "\"");
    }
    if (matches.size() > 1) {
      throw RequestRejectedException.conflict(
          matches.size()
              + " agents are named \""
              + nameOrId
              + "\": give one of the ids "
              + matches.stream().map(Agent::getId).toList());
    }
    agents.drainAgent(matches.get(0));
    return AdminViews.toAgentInfo(matches.get(0));
  }

  public ScheduleInfo saveSchedule(ScheduleSpec spec) {
    return toScheduleInfo(schedules.saveSchedule(spec));
  }

  public ScheduleList listSchedules() {
    return ScheduleList.newBuilder()
        .addAllSchedules(state.listSchedules().stream().map(this::toScheduleInfo).toList())
        .build();
  }

  public ScheduleDetail getSchedule(String name) {
    Schedule schedule = requireSchedule(name);

    return ScheduleDetail.newBuilder()
        .setSchedule(toScheduleInfo(schedule))
        .addAllHistory(Lists.reverse(schedule.listHistory()))
        .build();
  }

  public ScheduleInfo triggerSchedule(String name) {
    Schedule schedule = requireSchedule(name);
    schedules.triggerRun(schedule);
    return toScheduleInfo(schedule);
  }

  public ScheduleInfo setSchedulePaused(String name, boolean paused) {
    Schedule schedule = requireSchedule(name);
    schedules.setPaused(schedule, paused);
    return toScheduleInfo(schedule);
  }

  public EmptyMessage removeSchedule(String name) {
    schedules.removeSchedule(requireSchedule(name));
    return EmptyMessage.getDefaultInstance();
  }

  private ScheduleInfo toScheduleInfo(Schedule schedule) {
    return AdminViews.toScheduleInfo(schedule, clock.getWallMillis());
  }

  private Schedule requireSchedule(String name) {
    return Optional.ofNullable(state.findSchedule(name))
        .orElseThrow(
            () -> RequestRejectedException.notFound("there is no schedule \"" + name + "\""));
  }

  private Task requireTask(String id) {
    return TaskId.parse(id)
        .flatMap(
            taskId ->
                Optional.ofNullable(state.findOwner(taskId.session()))
                    .map(owner -> owner.findTask(taskId.task())))
        .orElseThrow(
            () ->
                RequestRejectedException.notFound(
                    "task \""
                        + id
                        + "\" was not found: it never existed, or has left the history"));
  }
}
