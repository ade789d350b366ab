package dev.pumphouse.coordinator.core.schedules;

import static dev.pumphouse.coordinator.core.state.Transaction.newChangeBuilder;
import static java.util.Objects.requireNonNull;

import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.coordinator.core.connections.TaskActivity;
import dev.pumphouse.coordinator.core.cron.Recurrence;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.model.Failures;
import dev.pumphouse.coordinator.core.model.RequestValidator;
import dev.pumphouse.coordinator.core.state.ClusterState;
import dev.pumphouse.coordinator.core.state.Schedule;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.Transaction;
import dev.pumphouse.coordinator.core.tasks.TaskLifecycle;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.CommandSpec;
import dev.pumphouse.proto.ScheduleRun;
import dev.pumphouse.proto.ScheduleRun.Reason;
import dev.pumphouse.proto.ScheduleRun.Verdict;
import dev.pumphouse.proto.ScheduleSpec;
import dev.pumphouse.proto.ScheduleState;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskAttributes;
import dev.pumphouse.proto.TaskOutcome;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Starts the runs of each schedule, one at a time, and records their history. */
public final class ScheduleManager implements TaskLifecycle.Listener {
  private static final long MAX_LATENESS_MILLIS = 5000;
  private static final int MAX_OUTPUT_CHARS = 4096;

  /** Short enough for an environment variable, and for a list of every schedule. */
  private static final int MAX_ERROR_CHARS = 1000;

  /** With no agent connected, each missed run would otherwise queue an on-failure command. */
  private static final int MAX_LIVE_TASKS = 10;

  private record Timer(long wallMillis, Schedule schedule) {}

  private final ClusterState state;
  private final Transaction transaction;
  private final CoreClock clock;
  private final Supplier<TaskLifecycle> lifecycle;
  private final Map<Schedule, Timer> timersBySchedule = new HashMap<>();
  private final TreeSet<Timer> timers =
      new TreeSet<>(
          Comparator.comparingLong(Timer::wallMillis)
              .thenComparing(timer -> timer.schedule().getName()));

  /**
   * @param lifecycle is supplied lazily, since the lifecycle has this manager as its listener
   */
  public ScheduleManager(
      ClusterState state,
      Transaction transaction,
      CoreClock clock,
      Supplier<TaskLifecycle> lifecycle) {
    this.state = state;
    this.transaction = transaction;
    this.clock = clock;
    this.lifecycle = lifecycle;
  }

  /** Sets the timers of the stored schedules, after a restart. */
  public void recoverTimers() {
    for (Schedule schedule : state.listSchedules()) {
      resetTimer(schedule);
      if (schedule.recurrence instanceof Recurrence.Interval interval) {
        long stepMillis = interval.getNextDue(clock.getWallMillis()) - schedule.state.getNextDue();
        if (stepMillis < 0) { // The wall clock was set back while no coordinator ran.
          shiftTimer(schedule, stepMillis);
        }
      }
    }
  }

  /**
   * Keeps the remaining length of each period and deadline, after the wall clock was set by {@code
   * stepMillis}. The due time of a cron expression is a wall time, and so stays.
   */
  public void shiftTimers(long stepMillis) {
    state.listSchedules().forEach(schedule -> shiftTimer(schedule, stepMillis));
  }

  private void shiftTimer(Schedule schedule, long stepMillis) {
    ScheduleState.Builder next = schedule.state.toBuilder();
    if (schedule.recurrence instanceof Recurrence.Interval) {
      next.setNextDue(next.getNextDue() + stepMillis);
    }
    if (next.getRunDeadline() != 0) {
      next.setRunDeadline(next.getRunDeadline() + stepMillis);
    }
    writeState(schedule, next);
  }

  public Schedule saveSchedule(ScheduleSpec spec) {
    long now = clock.getWallMillis();
    RequestValidator.checkSchedule(spec);
    Recurrence recurrence = Recurrence.of(spec);
    ScheduleTiming.checkFitsPeriod(spec, recurrence.getShortestGapMillis(now));
    Schedule existing = state.findSchedule(spec.getName());
    lifecycle
        .get()
        .memory()
        .checkResidentBytes(
            "schedule \"" + spec.getName() + "\"",
            (long) spec.getSerializedSize()
                - (existing == null ? 0 : existing.spec.getSerializedSize()));
    boolean sameRecurrence =
        existing != null
            && existing.recurrence.describe().equals(recurrence.describe())
            && existing.spec.getEveryMillis() == spec.getEveryMillis();
    long id = existing == null ? state.nextOwnerId : existing.id;
    transaction.write(Change.newBuilder().setSession(id).setScheduleSaved(spec));
    Schedule schedule = requireNonNull(state.findSchedule(spec.getName()));
    long nextDue = sameRecurrence ? schedule.state.getNextDue() : recurrence.getNextDue(now);
    writeState(schedule, schedule.state.toBuilder().setNextDue(nextDue));
    return schedule;
  }

  public void removeSchedule(Schedule schedule) {
    cancelTimer(schedule);
    lifecycle.get().closeOwner(schedule);
  }

  public void setPaused(Schedule schedule, boolean paused) {
    if (schedule.state.getPaused() != paused) {
      long nextDue =
          paused
              ? schedule.state.getNextDue()
              : ScheduleTiming.getDueTimesUntil(schedule, clock.getWallMillis()).next();
      writeState(schedule, schedule.state.toBuilder().setPaused(paused).setNextDue(nextDue));
    }
  }

  public void triggerRun(Schedule schedule) {
    if (schedule.state.getRunTask() == 0) {
      startRun(schedule, Reason.REASON_TRIGGER, clock.getWallMillis());
    } else {
      writeState(schedule, schedule.state.toBuilder().setTriggerQueued(true));
    }
  }

  /** Returns the wall time of the next timer, or {@link Long#MAX_VALUE}. */
  public long getNextTimerMillis() {
    return timers.isEmpty() ? Long.MAX_VALUE : timers.first().wallMillis();
  }

  public void fireDueTimers() {
    long now = clock.getWallMillis();
    while (getNextTimerMillis() <= now) {
      Schedule schedule = timers.first().schedule();
      Task run = schedule.findLiveRun();
      if (run != null && ScheduleTiming.getWaitingDeadline(schedule) <= now) {
        String message =
            run.getAttemptNumber() == 1
                ? "no slot was free before the run's deadline"
                : "the run reached its deadline while it waited for a retry";
        lifecycle
            .get()
            .endTask(run, TaskOutcomes.of(State.STATE_TIMED_OUT, Cause.CAUSE_TIMEOUT, message));
      } else if (ScheduleTiming.getFireTime(schedule) <= now) {
        fireSchedule(schedule, now);
      }
      resetTimer(schedule);
    }
  }

  private void resetTimer(Schedule schedule) {
    cancelTimer(schedule);
    long wallMillis =
        Math.min(ScheduleTiming.getFireTime(schedule), ScheduleTiming.getWaitingDeadline(schedule));
    Timer timer = new Timer(wallMillis, schedule);
    timersBySchedule.put(schedule, timer);
    timers.add(timer);
  }

  private void cancelTimer(Schedule schedule) {
    Timer timer = timersBySchedule.remove(schedule);
    if (timer != null) {
      timers.remove(timer);
    }
  }

  private void fireSchedule(Schedule schedule, long now) {
    long firstDue = schedule.state.getNextDue();
    ScheduleTiming.DueTimeRange due = ScheduleTiming.getDueTimesUntil(schedule, now);
    long timeLimitMillis =
        ScheduleTiming.getTimeLimitMillis(schedule.spec, due.next() - due.last());
    long toleranceMillis = Math.min(MAX_LATENESS_MILLIS, timeLimitMillis / 2);
    boolean late = due.count() > 1 || now - ScheduleTiming.getFireTime(schedule) > toleranceMillis;
    boolean skipCatchUp = late && schedule.spec.getSkipCatchUp();
    long missedCount = skipCatchUp ? due.count() : due.count() - 1;
    writeState(schedule, schedule.state.toBuilder().setNextDue(due.next()));
    if (missedCount > 0) {
      recordRun(schedule, newRunBuilder(Verdict.VERDICT_MISSED, firstDue, missedCount));
    }
    if (skipCatchUp) {
      return;
    }
    if (schedule.state.getRunTask() == 0) {
      startRun(schedule, late ? Reason.REASON_CATCH_UP : Reason.REASON_DUE, due.last());
    } else if (late && schedule.state.getCatchUpQueued() == 0) {
      // The run from before the outage has probably ended, and its agent is about to report that.
      writeState(schedule, schedule.state.toBuilder().setCatchUpQueued(due.last()));
    } else {
      recordRun(schedule, newRunBuilder(Verdict.VERDICT_SKIPPED, due.last(), 1));
    }
  }

  private void startRun(Schedule schedule, Reason reason, long due) {
    long taskNumber = schedule.nextNumber;
    long gapMillis = schedule.state.getNextDue() - due;
    long deadline =
        reason == Reason.REASON_DUE
            ? due + ScheduleTiming.getTimeLimitMillis(schedule.spec, gapMillis)
            : 0;
    // The exclusion key also prevents overlap with a run of a removed schedule of the same name.
    TaskAttributes.Builder attributes =
        TaskAttributes.newBuilder()
            .setName(schedule.getName())
            .setExclusionKey("\0schedule " + schedule.getName());
    submitTask(
        schedule,
        Submit.newBuilder()
            .setDefinition(Schedule.RUN_DEFINITION_ID)
            .addArguments(schedule.spec.getArgument())
            .setAttributes(attributes));
    writeState(
        schedule,
        schedule.state.toBuilder()
            .setRunTask(taskNumber)
            .setRunDue(due)
            .setRunReason(reason)
            .setRunDeadline(deadline)
            .clearRunDispatchedAt());
  }

  private void submitTask(Schedule schedule, Submit.Builder submit) {
    lifecycle.get().submitTasks(schedule, submit.setTask(schedule.nextNumber).build());
  }

  /** Returns the schedule whose live run is {@code task}, or null for any other task. */
  private static @Nullable Schedule findScheduleOfRun(Task task) {
    return task.getOwner() instanceof Schedule schedule
            && schedule.state.getRunTask() == task.number
        ? schedule
        : null;
  }

  /**
   * Records that {@code task} is being sent to an agent. Returns the milliseconds until the
   * deadline of a schedule run, and zero for any other task.
   */
  public long recordDispatch(Task task) {
    Schedule schedule = findScheduleOfRun(task);
    if (schedule == null) {
      return 0;
    }
    long now = clock.getWallMillis();
    long deadline = schedule.state.getRunDeadline();
    if (deadline == 0) {
      long nextDue = schedule.state.getNextDue();
      long gapMillis = schedule.recurrence.getNextDue(nextDue) - nextDue;
      deadline = now + ScheduleTiming.getTimeLimitMillis(schedule.spec, gapMillis);
    }
    writeState(
        schedule, schedule.state.toBuilder().setRunDeadline(deadline).setRunDispatchedAt(now));
    return Math.max(1, deadline - now);
  }

  @Override
  public void onTaskRequeued(Task task) {
    Schedule schedule = findScheduleOfRun(task);
    if (schedule == null) {
      return;
    }
    ScheduleState.Builder next = schedule.state.toBuilder();
    if (task.getAttemptNumber() == 1) { // The run never started.
      next.clearRunDispatchedAt();
      if (next.getRunReason() != Reason.REASON_DUE) {
        next.clearRunDeadline();
      }
    }
    writeState(schedule, next);
  }

  @Override
  public void onTaskEnded(Task task) {
    Schedule schedule = findScheduleOfRun(task);
    if (schedule != null) {
      finishRun(schedule, task);
    }
  }

  private void finishRun(Schedule schedule, Task run) {
    ScheduleState previous = schedule.state;
    TaskOutcome outcome = requireNonNull(run.outcome);
    recordRun(schedule, describeRun(run, outcome, previous));
    boolean succeeded = outcome.getState() == State.STATE_COMPLETED;
    writeState(
        schedule,
        previous.toBuilder()
            .clearRunTask()
            .clearRunDeadline()
            .clearTriggerQueued()
            .clearCatchUpQueued()
            .setLastSuccessAt(succeeded ? run.endedAt : previous.getLastSuccessAt()));
    if (!succeeded && schedule.spec.hasOnFailure() && schedule.liveTaskCount < MAX_LIVE_TASKS) {
      submitOnFailureCommand(schedule, run, outcome);
    }
    if (previous.getCatchUpQueued() != 0) {
      startRun(schedule, Reason.REASON_CATCH_UP, previous.getCatchUpQueued());
    } else if (previous.getTriggerQueued()) {
      startRun(schedule, Reason.REASON_TRIGGER, clock.getWallMillis());
    }
  }

  private void submitOnFailureCommand(Schedule schedule, Task run, TaskOutcome outcome) {
    String error = Failures.abbreviate(outcome.getFailure(), MAX_ERROR_CHARS).getMessage();
    CommandSpec.Builder command =
        schedule.spec.getOnFailure().toBuilder()
            .addEnvironment("PUMPHOUSE_SCHEDULE=" + schedule.getName())
            .addEnvironment("PUMPHOUSE_FAILED_TASK=" + run.getId())
            .addEnvironment(
                "PUMPHOUSE_STATE=" + outcome.getState().name().substring("STATE_".length()))
            .addEnvironment("PUMPHOUSE_ERROR=" + error.replace('\0', ' '));
    submitTask(
        schedule,
        Submit.newBuilder()
            .setDefinition(Schedule.ON_FAILURE_DEFINITION_ID)
            .addArguments(command.build().toByteString()));
  }

  private static ScheduleRun.Builder describeRun(
      Task run, TaskOutcome outcome, ScheduleState scheduleState) {
    long dispatchedAt = scheduleState.getRunDispatchedAt();
    Verdict verdict = dispatchedAt == 0 ? Verdict.VERDICT_MISSED : Verdict.VERDICT_RAN;
    ScheduleRun.Builder row =
        newRunBuilder(verdict, scheduleState.getRunDue(), 1)
            .setReason(scheduleState.getRunReason())
            .setTask(run.getId())
            .setState(outcome.getState())
            .setDispatchedAt(dispatchedAt)
            .setEndedAt(run.endedAt)
            .setAgent(run.endLocation.agentName())
            .setLocation(outcome.getLocation())
            .setOutput(TaskActivity.getLog(run).getLastText(MAX_OUTPUT_CHARS));
    return outcome.hasFailure()
        ? row.setFailure(Failures.abbreviate(outcome.getFailure(), MAX_ERROR_CHARS))
        : row;
  }

  private static ScheduleRun.Builder newRunBuilder(Verdict verdict, long dueAt, long count) {
    return ScheduleRun.newBuilder().setVerdict(verdict).setDueAt(dueAt).setCount(count);
  }

  private void writeState(Schedule schedule, ScheduleState.Builder next) {
    transaction.write(newChangeBuilder(schedule).setScheduleStateChanged(next));
    resetTimer(schedule);
  }

  private void recordRun(Schedule schedule, ScheduleRun.Builder run) {
    transaction.write(newChangeBuilder(schedule).setScheduleRunRecorded(run));
  }
}
