package dev.pumphouse.coordinator.core.tasks;

import static dev.pumphouse.coordinator.core.state.Transaction.newChangeBuilder;
import static java.util.Objects.requireNonNull;

import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.coordinator.core.connections.AgentConnection;
import dev.pumphouse.coordinator.core.connections.AgentPresence;
import dev.pumphouse.coordinator.core.connections.CallRouter;
import dev.pumphouse.coordinator.core.connections.LiveLogs;
import dev.pumphouse.coordinator.core.connections.OwnerPresence;
import dev.pumphouse.coordinator.core.connections.ProgressMessages;
import dev.pumphouse.coordinator.core.connections.TaskActivity;
import dev.pumphouse.coordinator.core.connections.TaskEventForwarder;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.model.RequestValidator;
import dev.pumphouse.coordinator.core.placement.Placement;
import dev.pumphouse.coordinator.core.placement.ReadyQueue;
import dev.pumphouse.coordinator.core.placement.SchedulingQueues;
import dev.pumphouse.coordinator.core.state.ClusterState;
import dev.pumphouse.coordinator.core.state.Session;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.TaskOwner;
import dev.pumphouse.coordinator.core.state.Transaction;
import dev.pumphouse.proto.AttemptInfo;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.LogTail;
import dev.pumphouse.proto.Progress;
import dev.pumphouse.proto.Requeued;
import dev.pumphouse.proto.RetrySpec;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskOutcome;
import java.util.List;

/** Takes a task from its submit to its one outcome, through stop requests and retries. */
public record TaskLifecycle(
    ClusterState state,
    Transaction transaction,
    CoreClock clock,
    MemoryManager memory,
    LiveLogs logs,
    ProgressMessages progressMessages,
    TaskSweeper sweeper,
    SchedulingQueues queues,
    Placement placement,
    Listener listener) {
  public static final StopSpec KILL = StopSpec.newBuilder().setKill(true).build();
  private static final StopSpec CANCEL = StopSpec.getDefaultInstance();

  private static final double MAX_JITTER_FRACTION = 0.5;
  private static final double INVERSE_GOLDEN_RATIO = 0.6180339887498949;

  /** Is notified after a transition has been applied. */
  public interface Listener {
    void onTaskRequeued(Task task);

    void onTaskEnded(Task task);
  }

  /** Stores and queues new tasks. {@code owner} must have their definition. */
  public void submitTasks(TaskOwner owner, Submit submit) {
    transaction.write(newChangeBuilder(owner).setSubmitted(submit));
    for (int i = 0; i < submit.getArgumentsCount(); i++) {
      Task task = requireNonNull(owner.findTask(submit.getTask() + i));
      if (task.attributes.hasRejection()) {
        endTask(task, TaskOutcomes.ofFailure(task.attributes.getRejection()));
      } else {
        queues.admitTask(task);
      }
    }
  }

  public void stopTask(Task task, StopSpec spec) {
    StopSpec earlier = task.getStopRequest();
    if (task.hasEnded() || (earlier != null && (earlier.getKill() || spec.getUnlessStarted()))) {
      return;
    }
    if (task.isWaiting()) {
      endTask(task, TaskOutcomes.ofStop(spec));
      return;
    }
    transaction.write(newChangeBuilder(task).setStopRequested(spec));
    AgentConnection agent = AgentPresence.findConnection(task);
    if (agent != null) {
      agent.sendStop(task.attemptId, spec);
    }
  }

  /** Stops all the tasks of {@code owner}, and discards its other state. */
  public void closeOwner(TaskOwner owner) {
    closeOwner(owner, KILL);
  }

  private void closeOwner(TaskOwner owner, StopSpec kill) {
    transaction.write(newChangeBuilder(owner).setClosed(true).setReleaseLater(true));
    queues.updateRanks(owner);
    queues.warmWorkers.requestUpdate();
    startCleanup(owner, kill);
    dropWorkersIfIdle(owner);
  }

  /** Continues, after a restart, with the owners that are closed but still have tasks. */
  public void resumeCleanups() {
    state.listOwners().stream()
        .filter(owner -> owner.closed)
        .forEach(owner -> startCleanup(owner, KILL));
  }

  /** Stops the tasks of a closed owner, and drops the outcomes that it retains. */
  private void startCleanup(TaskOwner owner, StopSpec kill) {
    sweeper.startStopSweep(owner, task -> stopTask(task, kill));
    TaskOutcome cancelled = TaskOutcomes.ofStop(CANCEL);
    sweeper.startSweep(
        owner,
        owner,
        task -> task.isWaiting() || task.getState().isOutcomeRetained(),
        task -> {
          if (task.outcome == null) {
            endTask(task, cancelled);
            return 0;
          }
          long deletedBytes = task.outcome.getStoredBytes();
          memory.releaseOutcome(task);
          return deletedBytes;
        });
  }

  public void recordProgress(Task task, Progress progress) {
    TaskEventForwarder.forwardProgress(task, progress);
    progressMessages.countProgress(task);
  }

  public void recordLogLine(Task task, LogLine line) {
    logs.appendLine(task, line.getEvent().isEmpty() ? line : line.toBuilder().clearEvent().build());
    TaskEventForwarder.forwardLog(task, line);
  }

  /** Closes an anonymous session whose client's lease has expired. Its running tasks are lost. */
  public void expireSession(Session session) {
    closeOwner(
        session,
        KILL.toBuilder()
            .setLostReason(
                "its anonymous session was lost: the client was disconnected for longer than its"
                    + " lease")
            .build());
  }

  public void dropWorkersIfIdle(TaskOwner owner) {
    if (!owner.needsWorkers()) {
      OwnerPresence.of(owner).dropWorkers();
    }
  }

  /** Requeues a task that its agent never started. The task spends no attempt. */
  public void requeueUnstartedTask(Task task) {
    StopSpec stop = task.getStopRequest();
    if (stop != null) {
      endTask(task, TaskOutcomes.ofStop(stop));
      return;
    }
    releaseAttempt(task);
    transaction.write(newChangeBuilder(task).setRequeued(Requeued.getDefaultInstance()));
    queues.addTask(task);
    listener.onTaskRequeued(task);
  }

  /** Ends the task's attempt, and either retries or ends the task. */
  public void endAttempt(Task task, TaskOutcome outcome) {
    if (!outcome.hasFailure()) {
      endTask(task, outcome);
      return;
    }
    StopSpec stop = task.getStopRequest();
    Cause cause = outcome.getFailure().getCause();
    if (stop == null
        && task.hasRetriesLeft()
        && !queues.isPastDeadline(task)
        && task.definition.getOptions().getRetry().getCausesList().contains(cause)) {
      retryTask(task, outcome);
    } else if (stop != null && !stop.getUnlessStarted() && outcome.getState() == State.STATE_LOST) {
      endTask(task, TaskOutcomes.ofStop(stop));
    } else if (cause == Cause.CAUSE_WORKER_START) {
      failTasksWithSameProfile(task, outcome);
    } else {
      endTask(task, outcome);
    }
  }

  private void retryTask(Task task, TaskOutcome outcome) {
    long backoffMillis = computeBackoffMillis(task);
    long notBefore = clock.getWallMillis() + backoffMillis;
    AttemptInfo.Builder spent =
        AttemptInfo.newBuilder()
            .setAttempt(task.getAttemptNumber())
            .setAgent(requireNonNull(task.slot).agent.getName())
            .setAgentId(task.slot.agent.getId())
            .setEndedAt(clock.getWallMillis())
            .setMicros(outcome.getMicros())
            .setFailure(outcome.getFailure());
    if (!memory.mayKeepFailure(task, outcome.getFailure())) {
      spent.clear();
    }
    releaseAttempt(task);
    transaction.write(
        newChangeBuilder(task)
            .setRequeued(Requeued.newBuilder().setSpent(spent).setNotBefore(notBefore)));
    TaskEventForwarder.forwardRetrying(task, outcome.getFailure());
    queues.delays.startTimer(task, backoffMillis);
    listener.onTaskRequeued(task);
  }

  /**
   * Spreads the retries of tasks that failed together over a range of 1 to 1.5 times the delay. The
   * range never starts below the first delay, and otherwise ends at or below the longest.
   */
  private static long computeBackoffMillis(Task task) {
    RetrySpec retry = task.definition.getOptions().getRetry();
    long firstMillis = RequestValidator.clampMillis(retry.getBackoffMillis());
    long maxMillis =
        Math.max(firstMillis, RequestValidator.clampMillis(retry.getMaxBackoffMillis()));
    double doubledMillis = Math.scalb((double) firstMillis, task.getAttemptNumber() - 1);
    double baseMillis =
        Math.max(
            (double) firstMillis, Math.min(doubledMillis, maxMillis / (1 + MAX_JITTER_FRACTION)));
    // The multiples of this number are evenly spread modulo 1, so the core needs no random source.
    double jitter = ((task.order + task.getAttemptNumber()) * INVERSE_GOLDEN_RATIO) % 1;
    return (long) (baseMillis * (1 + MAX_JITTER_FRACTION * jitter));
  }

  /**
   * Ends a task whose worker failed to start, and the waiting tasks with the same profile and
   * labels. Each of those tasks would start another worker, which would fail in the same way. A
   * task in its initial delay is kept, since the cause may pass before it starts.
   */
  private void failTasksWithSameProfile(Task failed, TaskOutcome outcome) {
    int generation = failed.definition.generation;
    List<String> labels = failed.definition.getOptions().getLabelsList();
    int debugPort = failed.definition.getOptions().getDebugPort();
    TaskOutcome sharedOutcome = TaskOutcomes.ofFailure(outcome.getFailure());
    endTask(failed, outcome);
    sweeper.startSweep(
        List.of(failed.getOwner(), generation, labels, debugPort),
        failed.getOwner(),
        task ->
            task.isWaiting()
                && !(task.getAttemptNumber() == 1 && queues.delays.hasTimer(task))
                && task.definition.generation == generation
                && !task.definition.isCommand()
                && task.definition.getOptions().getDebugPort() == debugPort
                && task.definition.getOptions().getLabelsList().equals(labels),
        task -> {
          endTask(task, sharedOutcome);
          return sharedOutcome.getSerializedSize();
        });
  }

  /** Records the task's one outcome. */
  public void endTask(Task task, TaskOutcome reported) {
    ReadyQueue queue = task.isWaiting() ? queues.getQueue(task) : null;
    queues.cancelTimers(task);
    releaseAttempt(task);
    TaskActivity activity = TaskActivity.find(task);
    if (activity != null) {
      TaskEventForwarder.sendWithheldEvents(task, activity);
      progressMessages.onTaskEnded(activity);
      LogTail log = logs.takeLog(activity);
      if (log != null) {
        transaction.write(newChangeBuilder(task).setLogged(log));
      }
    }
    TaskOutcome outcome = memory.spillOrDiscardResult(task, reported);
    transaction.writeEnded(task, memory.reduceOutcome(task, outcome));
    if (queue != null) {
      queues.withdrawTask(task, queue);
    }
    TaskEventForwarder.sendOutcome(task, outcome);
    listener.onTaskEnded(task);
    dropWorkersIfIdle(task.getOwner());
  }

  /** Releases the slot time, the exclusion key and the pending calls of an assigned task. */
  private void releaseAttempt(Task task) {
    if (task.slot != null) {
      placement.onLeavingSlot(task, task.slot);
      CallRouter.discardCalls(task);
    }
  }
}
