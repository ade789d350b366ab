package dev.pumphouse.client.core.session;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.ClientCore;
import dev.pumphouse.client.core.IncomingCall;
import dev.pumphouse.client.core.acks.OutcomeAckTracker;
import dev.pumphouse.client.core.acks.OutcomeReadTracker;
import dev.pumphouse.client.core.tasks.ProtoConversions;
import dev.pumphouse.client.core.tasks.SessionLimits;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskResult;
import dev.pumphouse.client.core.tasks.TaskTable;
import dev.pumphouse.common.protocol.Builds;
import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.Finished;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.Progress;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.TaskOutcome;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * Creates the deciding parts of one session, and applies the coordinator's events to them. The
 * owner calls one method of any part at a time.
 */
public final class SessionCore {
  /** The owner's side of the session. No method may block or run the application's code. */
  public interface Shell {

    /** How many ended tasks wait for their listeners. They count as pending tasks. */
    default int getUndispatchedOutcomeCount() {
      return 0;
    }

    default void onProgress(TaskRecord task, Progress progress) {}

    default void onLog(TaskRecord task, LogLine line) {}

    default void onAttemptStarted(TaskRecord task) {}

    /** Called for an attempt that is retried, before the task counts that retry. */
    default void onAttemptFailed(TaskRecord task, Failure failure) {}

    default void onTaskEnded(TaskRecord task) {}

    default void onCall(IncomingCall call) {}

    /**
     * The coordinator was restored from a backup. Run {@code resume}, under the lock, once it has
     * the session's code.
     */
    default void onRestored(Runnable resume) {
      resume.run();
    }

    /** Called after each frame, and after the stream has closed or failed permanently. */
    default void onStateChanged() {}
  }

  final Shell shell;
  public final ClientCore core;
  public final TaskTable table;
  public final OutcomeAckTracker acks;
  public final OutcomeReadTracker reads;
  public final SubmitController submits;

  /** {@code clock} returns monotonic milliseconds. */
  public SessionCore(
      ClientHello hello,
      SessionLimits limits,
      Options defaultOptions,
      boolean explicitAcknowledgement,
      LongSupplier clock,
      Shell shell) {
    this.shell = shell;
    core = new ClientCore(hello, clock, new EventHandler());
    table = new TaskTable(limits);
    acks = new OutcomeAckTracker(core);
    reads = new OutcomeReadTracker(core, table, acks, explicitAcknowledgement);
    submits =
        new SubmitController(
            this,
            defaultOptions,
            Builds.getBuildName(hello.getProfile()),
            limits.maxPendingTasks());
  }

  /** Sends the last acknowledgements, and then asks the coordinator to close the session. */
  public void close() {
    reads.close();
    core.close();
    core.flush();
  }

  /** Ends the live tasks of an anonymous session that will receive no more events. */
  public void endLiveTasks(String reason) {
    TaskOutcome outcome =
        core.isCloseConfirmed()
            ? TaskOutcomes.ofStop(StopSpec.newBuilder().setKill(true).build())
            : TaskOutcomes.of(State.STATE_LOST, Cause.CAUSE_LOST_AGENT, reason);
    for (TaskRecord task : table.listTasks(candidate -> !candidate.isDone())) {
      endTask(task, outcome, Finished.getDefaultInstance());
    }
  }

  private void reconcileTasks(List<Long> knownTasks) {
    reads.repeats.onRestored(knownTasks);
    Set<Long> known = new HashSet<>(knownTasks);
    TaskOutcome lost =
        TaskOutcomes.of(
            State.STATE_LOST,
            Cause.CAUSE_LOST_AGENT,
            "the coordinator was restored from a backup that lacks this task, which may have run");
    for (TaskRecord task :
        table.listTasks(live -> !live.isDone() && core.isStored(live.submitSequence))) {
      if (!known.contains(task.number)) {
        endTask(task, lost, Finished.getDefaultInstance());
      } else {
        // The coordinator reports a running task after its welcome.
        table.markQueued(task);
        if (task.stopSpec != null) {
          submits.requestStop(task, task.stopSpec);
        }
      }
    }
  }

  private void handleOutcome(long number, TaskOutcome outcome, Finished event) {
    if (reads.repeats.acceptOutcome(number, event.getInNamedBatch())) {
      endTask(table.getOrAdoptTask(number), outcome, event);
    } else {
      core.calls.endAttempt(number);
    }
  }

  private void endTask(TaskRecord task, TaskOutcome outcome, Finished event) {
    core.calls.endAttempt(task.number);
    if (task.isDone()) {
      return;
    }
    TaskState state = ProtoConversions.toTaskState(outcome.getStateValue());
    if (!event.getName().isEmpty()) {
      task.name = event.getName();
      if (event.getInNamedBatch()) {
        task.inBatch = true;
      }
    }
    if (!event.getCounted()) {
      table.countFinished(state);
    }
    table.markEnded(task, state, new TaskResult(outcome, event.getCommand()));
    if (task.outputSink != null) {
      task.outputSink.onTaskEnded(task, outcome, event.getCommand());
      task.outputSink = null;
    }
    shell.onTaskEnded(task);
    task.context = ByteString.EMPTY;
    routeOutcome(task);
  }

  private void routeOutcome(TaskRecord task) {
    Runnable batchCallback = task.batchCallback;
    if (batchCallback != null) {
      task.batchCallback = null;
      batchCallback.run();
    } else if (task.discardsResult || task.isAbandoned()) {
      reads.discardOutcome(task);
    } else if (task.future == null && !task.inBatch) {
      table.addToChannel(task);
    }
  }

  private void updateLiveTask(TaskRecord task, ClientEvent event) {
    if (task.isDone()) {
      return;
    }
    switch (event.getEventCase()) {
      case STARTED -> {
        table.markStarted(task, event.getStarted());
        shell.onAttemptStarted(task);
      }
      case RETRYING -> {
        core.calls.endAttempt(task.number);
        shell.onAttemptFailed(task, event.getRetrying());
        table.markRetrying(task);
      }
      case PROGRESS -> {
        task.progress = event.getProgress();
        shell.onProgress(task, event.getProgress());
      }
      case LOG -> shell.onLog(task, event.getLog());
      case CHUNK -> {
        if (task.outputSink != null) {
          task.outputSink.onChunk(task, event.getChunk());
        }
      }
      default -> {}
    }
  }

  private final class EventHandler implements ClientCore.Listener {
    @Override
    public void onWelcome(Counts lifetimeCounts) {
      table.setLifetimeCounts(lifetimeCounts);
    }

    @Override
    public void onTaskEvent(ClientEvent event) {
      switch (event.getEventCase()) {
        case FINISHED ->
            OutcomeBatchBuilder.forEach(
                event.getFinished().getOutcomes(),
                (number, outcome) -> handleOutcome(number, outcome, event.getFinished()));
        case CALL ->
            core.calls.receiveCall(event.getTask(), event.getCall()).ifPresent(shell::onCall);
        default -> {
          if (!reads.repeats.isRepeated(event.getTask())) {
            updateLiveTask(table.getOrAdoptTask(event.getTask()), event);
          }
        }
      }
    }

    @Override
    public void onRestored(List<Long> knownTasks) {
      reconcileTasks(knownTasks);
      shell.onRestored(core::resumeSending);
    }

    @Override
    public void onStateChanged() {
      shell.onStateChanged();
    }
  }
}
