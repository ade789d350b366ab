package dev.pumphouse.coordinator.core.state;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.core.state.MemoryUsage.Category;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskExecutionState;
import dev.pumphouse.proto.TaskOutcome;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Keeps a task while it is live, unread, retained for its idempotency key or in the history, and
 * counts the memory that the tasks take.
 *
 * <p>The limits on counts that this package applies are part of the store's format, since a replay
 * must evict what the writer evicted. An eviction for memory is a change in the journal instead.
 */
public final class TaskRetention {
  private static final int MAX_HISTORY_TASKS = 1000;
  private static final int MAX_RETAINED_KEYS = 100_000;

  /** Copying an outcome to drop a value of up to this size would cost more than it frees. */
  private static final int MAX_UNDROPPED_VALUE_BYTES = 32;

  public final TaskList tasks = new TaskList();
  public long unreadValueBytes;
  public long keyedValueBytes;

  // Failures have a history of their own, so that many successes do not evict them.
  final ArrayDeque<Task> completedHistory = new ArrayDeque<>();
  final ArrayDeque<Task> failedHistory = new ArrayDeque<>();

  private final Consumer<TaskOwner> onTaskRemoved;

  /** The result blobs that the applied changes have dropped since the last commit. */
  @NotStored final List<String> droppedResultBlobs = new ArrayList<>();

  TaskRetention(Consumer<TaskOwner> onTaskRemoved) {
    this.onTaskRemoved = onTaskRemoved;
  }

  /** Streams the completed tasks of the history and then the others, each in eviction order. */
  public Stream<Task> streamHistory() {
    return Stream.concat(completedHistory.stream(), failedHistory.stream());
  }

  /** Streams the completed tasks of the history, in the order of their ends. */
  public Stream<Task> streamCompletedHistory() {
    return completedHistory.stream();
  }

  /** Streams the tasks of the history that did not complete, in the order of their ends. */
  public Stream<Task> streamFailedHistory() {
    return failedHistory.stream();
  }

  void addTask(Task task) {
    Task replaced = task.getOwner().tasks.put(task.number, task);
    if (replaced != null) { // A forgotten idempotency key was reused, and a task id must be unique.
      getHistory(replaced).remove(replaced);
      unlinkTask(replaced);
    }
    tasks.add(task);
    task.definition.addTaskReference(1);
    updateSums(task, 1);
    if (task.definition.batch != null) {
      task.definition.batch.deriveTaskName(task);
    }
    if (task.inHistory) {
      getHistory(task).add(task);
    }
  }

  void endTask(Task task, TaskOutcome outcome) {
    TaskOwner owner = task.getOwner();
    updateSums(task, -1);
    task.transitionTo(
        owner.deliversOutcomes() && !owner.closed ? TaskState.UNREAD : TaskState.RELEASED);
    task.setOutcome(outcome);
    task.definition.addTaskReference(-1);
    task.definition = task.definition.withoutCode();
    task.definition.addTaskReference(1);
    task.argument = ByteString.EMPTY;
    task.outcomeSequence = ++owner.outcomeSequence;
    task.inHistory = true;
    finishUpdate(task);
    addToHistory(task);
  }

  /** Replaces the result of a completed, unread task with {@code failure}. */
  void reclassifyAsFailed(Task task, Failure failure) {
    updateSums(task, -1);
    if (task.inHistory) {
      completedHistory.remove(task);
    }
    dropValue(task);
    task.outcome =
        requireNonNull(task.outcome).toBuilder()
            .setState(State.STATE_FAILED)
            .setFailure(failure)
            .clearValue()
            .build();
    task.inHistory = true;
    updateSums(task, 1);
    addToHistory(task);
  }

  private void addToHistory(Task task) {
    ArrayDeque<Task> history = getHistory(task);
    history.add(task);
    if (history.size() > MAX_HISTORY_TASKS) {
      evictFromHistory(history.element());
    }
  }

  void evictFromHistory(Task task) {
    updateSums(task, -1);
    getHistory(task).remove(task);
    task.inHistory = false;
    finishUpdate(task);
  }

  void updateExecution(Task task, UnaryOperator<TaskExecutionState.Builder> update) {
    updateSums(task, -1);
    task.execution = update.apply(task.execution.toBuilder()).build();
    updateSums(task, 1);
  }

  void acknowledgeOutcome(Session session, Task task, boolean forgetKey) {
    if (task.getState() == TaskState.UNREAD && task.definition.batch != null) {
      task.definition.batch.recordAcknowledged(task.batchIndex, requireNonNull(task.outcome));
    }
    if (task.getState().isOutcomeRetained()) {
      boolean retainKey = !forgetKey && task.hasIdempotencyKey();
      changeState(session, task, retainKey ? TaskState.KEY_RETAINED : TaskState.RELEASED);
    }
    if (session.keyRetainedTasks.size() > MAX_RETAINED_KEYS) {
      changeState(session, session.keyRetainedTasks.firstEntry().getValue(), TaskState.RELEASED);
    }
  }

  /** Makes the outcome unread again, because its client asked for a redelivery. */
  void markUnread(Session session, Task task) {
    changeState(session, task, TaskState.UNREAD);
    task.outcomeSequence = ++session.outcomeSequence;
  }

  private void changeState(Session session, Task task, TaskState next) {
    updateSums(task, -1);
    if (next == TaskState.KEY_RETAINED) {
      session.keyRetainedTasks.put(task.outcomeSequence, task);
    } else if (task.getState() == TaskState.KEY_RETAINED) {
      session.keyRetainedTasks.remove(task.outcomeSequence);
    }
    task.transitionTo(next);
    finishUpdate(task);
  }

  /** Drops what an ended task no longer needs, and adds the rest to the sums again. */
  private void finishUpdate(Task task) {
    if (!task.inHistory) {
      task.activityAttachment = null;
      if (task.execution.hasLog()) {
        TaskExecutionState rest = task.execution.toBuilder().clearLog().build();
        task.execution =
            rest.getSerializedSize() == 0 ? TaskExecutionState.getDefaultInstance() : rest;
      }
    }
    if (task.getState() == TaskState.RELEASED) {
      dropValue(task);
    }
    updateSums(task, 1);
    if (task.getState() == TaskState.RELEASED && !task.inHistory) {
      unlinkTask(task);
      task.getOwner().tasks.remove(task.number);
      onTaskRemoved.accept(task.getOwner());
    }
  }

  private void unlinkTask(Task task) {
    updateSums(task, -1);
    task.definition.addTaskReference(-1);
    tasks.remove(task);
  }

  private void dropValue(Task task) {
    TaskOutcome outcome = requireNonNull(task.outcome);
    if (outcome.getStoredBytes() > 0) {
      droppedResultBlobs.add(Protocol.getResultBlobName(task.getOwner().id, task.number));
    }
    if (outcome.getStoredBytes() > 0
        || outcome.hasScriptOutput()
        || outcome.getValue().size() > MAX_UNDROPPED_VALUE_BYTES) {
      task.outcome =
          outcome.toBuilder().clearValue().clearStoredBytes().clearScriptOutput().build();
    }
  }

  private ArrayDeque<Task> getHistory(Task task) {
    return task.getVisibleState() == State.STATE_COMPLETED ? completedHistory : failedHistory;
  }

  /** Adds the task in its current state to every sum if {@code sign} is 1; subtracts it if -1. */
  private void updateSums(Task task, int sign) {
    TaskOwner owner = task.getOwner();
    owner.addBytes(task.getMemoryCategory(), sign * task.estimateBytes());
    owner.addBytes(Category.LOGS, sign * task.estimateLogBytes());
    keyedValueBytes += sign * task.getKeyedValueBytes();
    long valueBytes = sign * task.getUnreadValueBytes();

    unreadValueBytes += valueBytes;
    owner.unreadValueBytes += valueBytes;
    int live = task.hasEnded() ? 0 : sign;
    int unread = task.getState() == TaskState.UNREAD ? sign : 0;
    owner.liveTaskCount += live;
    owner.unreadTaskCount += unread;
    if (task.definition.batch != null) {
      task.definition.batch.openTaskCount += live + unread;
    }
  }
}
