package dev.pumphouse.coordinator.core.admin;

import dev.pumphouse.common.protocol.Builds;
import dev.pumphouse.coordinator.core.connections.AgentPresence;
import dev.pumphouse.coordinator.core.connections.OwnerPresence;
import dev.pumphouse.coordinator.core.connections.TaskActivity;
import dev.pumphouse.coordinator.core.placement.OwnerPlacement;
import dev.pumphouse.coordinator.core.placement.SchedulingQueues;
import dev.pumphouse.coordinator.core.state.Agent;
import dev.pumphouse.coordinator.core.state.Batch;
import dev.pumphouse.coordinator.core.state.Schedule;
import dev.pumphouse.coordinator.core.state.Session;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.BatchInfo;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.FailureGroup;
import dev.pumphouse.proto.ScheduleInfo;
import dev.pumphouse.proto.ScheduleRun;
import dev.pumphouse.proto.ScheduleState;
import dev.pumphouse.proto.SessionInfo;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskInfo;
import dev.pumphouse.proto.TaskOutcome;
import java.util.List;
import java.util.stream.LongStream;

/** Converts the coordinator's state to the messages of control.proto. */
final class AdminViews {
  private static final int LISTED_DUE_TIME_COUNT = 5;

  private AdminViews() {}

  static TaskInfo toTaskInfo(Task task, boolean withStack) {
    TaskInfo.Builder info =
        TaskInfo.newBuilder()
            .setId(task.getId())
            .setName(task.getName())
            .setSession(task.getOwner().getLabel())
            .setBuild(task.definition.spec.getBuild())
            .setState(task.getVisibleState())
            .setAttempt(task.getAttemptNumber())
            .setSubmittedAt(task.submittedAt);
    TaskActivity activity = TaskActivity.find(task);
    if (activity != null) {
      info.setStartedAt(activity.startedAt).setPid(activity.pid);
      if (activity.progress != null) {
        info.setProgress(activity.progress);
      }
    }
    TaskOutcome outcome = task.outcome;
    if (outcome != null) {
      info.setAgent(task.endLocation.agentName())
          .setSlot(task.endLocation.slotIndex())
          .setPid(outcome.getPid())
          .setEndedAt(task.endedAt);
      if (outcome.getMicros() > 0) {
        info.setStartedAt(task.endedAt - outcome.getMicros() / 1000);
      }
      if (outcome.hasFailure()) {
        Failure failure = outcome.getFailure();
        info.setFailure(withStack ? failure : failure.toBuilder().clearStack().build());
      }
    } else if (task.slot != null) {
      info.setAgent(task.slot.agent.getName()).setSlot(task.slot.index);
    }
    return info.build();
  }

  /** {@code tasks} have the same cause and failure type, and are in the order of their ends. */
  static FailureGroup toFailureGroup(List<Task> tasks) {
    TaskInfo latest = toTaskInfo(tasks.get(tasks.size() - 1), /* withStack= */ false);
    return FailureGroup.newBuilder()
        .setCauseValue(latest.getFailure().getCauseValue())
        .setType(latest.getFailure().getType())
        .setCount(tasks.size())
        .setLatest(latest)
        .build();
  }

  static AgentInfo toAgentInfo(Agent agent) {
    AgentPresence presence = AgentPresence.of(agent);
    return AgentInfo.newBuilder()
        .setId(agent.getId())
        .setName(agent.getName())
        .setSlots(agent.spec.getSlots())
        .addAllLabels(agent.spec.getLabelsList())
        .setConnected(presence.connection != null)
        .setDraining(agent.draining)
        .setQuarantineReason(presence.quarantineReason)
        .setJavaVersion(agent.spec.getJavaVersion())
        .setBusySlots((int) agent.getSlots().stream().filter(slot -> !slot.isEmpty()).count())
        .setFinished(presence.endedAttemptCount)
        .build();
  }

  static SessionInfo toSessionInfo(Session session) {
    return SessionInfo.newBuilder()
        .setId(session.id)
        .setName(session.getName())
        .setAttached(OwnerPresence.of(session).isAttached())
        .setClient(session.hello.getDescription())
        .setBuild(Builds.getBuildName(session.getProfile()))
        .setCounts(OwnerPlacement.of(session).countTasks())
        .setUnread(session.unreadTaskCount)
        .setMaxWorkers(session.getMaxWorkers())
        .setOpenedAt(session.openedAt)
        .addAllBatches(session.streamBatches().map(AdminViews::toBatchInfo).toList())
        .build();
  }

  private static BatchInfo toBatchInfo(Batch batch) {
    return BatchInfo.newBuilder()
        .setId(batch.spec.getId())
        .setName(batch.spec.getName())
        .setTaskName(batch.taskName)
        .setSize(batch.spec.getSize())
        .setCounts(batch.counts.toCounts())
        .build();
  }

  static ScheduleInfo toScheduleInfo(Schedule schedule, long now) {
    ScheduleState state = schedule.state;
    ScheduleInfo.Builder info =
        ScheduleInfo.newBuilder()
            .setName(schedule.getName())
            .setWhen(schedule.recurrence.describe())
            .setWhat(schedule.spec.getDefinition().getName())
            .setPaused(state.getPaused())
            .setTriggerQueued(state.getTriggerQueued())
            .setLastSuccessAt(state.getLastSuccessAt());
    if (schedule.isFiring()) {
      LongStream.iterate(state.getNextDue(), schedule.recurrence::getNextDue)
          .limit(LISTED_DUE_TIME_COUNT)
          .forEach(info::addNext);
    }
    Task run = schedule.findLiveRun();
    if (run != null) {
      info.setLiveTask(run.getId())
          .setWaitingMillis(run.isWaiting() ? Math.max(0, now - run.submittedAt) : 0);
    }
    List<ScheduleRun> history = schedule.listHistory();
    if (!history.isEmpty()) {
      info.setLast(history.get(history.size() - 1).toBuilder().clearOutput());
    }
    return info.build();
  }

  /** Returns the sentence that {@code pumphouse why} prints. */
  static String explainState(Task task, SchedulingQueues queues) {
    if (task.outcome != null) {
      Failure failure = task.outcome.getFailure();
      String type = failure.getType().isEmpty() ? "" : failure.getType() + ": ";
      return task.outcome.hasFailure()
          ? type + failure.getMessage()
          : "it completed on " + task.endLocation.agentName();
    }
    if (task.slot != null) {
      boolean running = task.getVisibleState() == State.STATE_RUNNING;
      return (running ? "it is running on " : "it is prefetched on ")
          + task.slot.agent.getName()
          + (AgentPresence.findConnection(task) == null ? ", which is disconnected" : "")
          + describeDebugPort(task)
          + (task.getStopRequest() == null ? "" : ", and has been asked to stop");
    }
    if (task.getOwner().closed) {
      return "its session is closed, so it is about to be cancelled";
    }

    return queues.explainWait(task);
  }

  private static String describeDebugPort(Task task) {
    int port = task.definition.getOptions().getDebugPort();
    return port == 0 || task.definition.isCommand()
        ? ""
        : ", in a worker that starts only when a debugger attaches to 127.0.0.1:" + port;
  }

  /** Says how the agent tuned the JVM that produced {@code outcome}. Empty if none did. */
  static String describeJvm(TaskOutcome outcome) {
    String compilers =
        switch (outcome.getJit()) {
          case JIT_CHOICE_TIERED -> "tiered compilation (C1 and C2)";
          case JIT_CHOICE_C1_ONLY -> "C1 only, since C2 cost earlier workers more than it saved";
          case JIT_CHOICE_TIERED_AGAIN ->
              "tiered compilation (C1 and C2) again, since the workload changed or ran long";
          case JIT_CHOICE_EXPLICIT -> "compilers as the session's JVM options set them";
          case JIT_CHOICE_UNSPECIFIED, UNRECOGNIZED -> "";
        };
    return compilers + (outcome.getCodeArchived() ? "; CDS archive of the application" : "");
  }
}
