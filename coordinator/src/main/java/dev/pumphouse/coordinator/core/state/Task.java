package dev.pumphouse.coordinator.core.state;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.core.model.Failures;
import dev.pumphouse.coordinator.core.model.RequestValidator;
import dev.pumphouse.coordinator.core.state.MemoryUsage.Category;
import dev.pumphouse.proto.AttemptInfo;
import dev.pumphouse.proto.LogTail;
import dev.pumphouse.proto.RetrySpec;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskAttributes;
import dev.pumphouse.proto.TaskExecutionState;
import dev.pumphouse.proto.TaskOutcome;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * A task, from its submit until nothing refers to it. A million tasks must fit in 300 MB, and one
 * more field would grow this object from 120 to 128 bytes.
 */
public final class Task {
  public static final Comparator<Task> BY_ORDER = Comparator.comparingLong(task -> task.order);

  /** The size of this object, its messages and its entries in the maps and queues. */
  private static final long OVERHEAD_BYTES = 300;

  /** The size of a message that most tasks lack, such as a failure, with its strings' headers. */
  private static final long MESSAGE_OVERHEAD_BYTES = 120;

  /** The size of a log line's message, with its strings' headers. */
  private static final long LINE_OVERHEAD_BYTES = 130;

  /** The size of a delay's or a deadline's timer, with its entries in a tree and a map. */
  private static final long TIMER_BYTES = 110;

  /** The position in the submission order of the whole cluster. */
  public final long order;

  public final long submittedAt;
  public final long number;
  public final long batchIndex;
  public final TaskAttributes attributes;

  /** Empty once the task has ended. */
  public ByteString argument;

  public BoundDefinition definition;
  private TaskState state;

  /** Set exactly in the state {@link TaskState#ASSIGNED}. */
  public @Nullable Slot slot;

  public long attemptId;

  /** Set exactly when the task has ended. */
  public @Nullable TaskOutcome outcome;

  public long endedAt;
  public long outcomeSequence;
  public Slot.Location endLocation = Slot.Location.NONE;
  boolean inHistory;

  /**
   * The spent attempts, the stop request, the delivered calls and the final log. The message's
   * other fields are set only in snapshots. Most tasks share the default instance.
   */
  public TaskExecutionState execution = TaskExecutionState.getDefaultInstance();

  // The links of TaskList.
  @Nullable Task older;
  @Nullable Task newer;

  // Placement's fields are inline, since an attachment would cost an allocation for each task.
  /** The estimated duration of the task when it was assigned. */
  @NotStored public int expectedMicros;

  @NotStored public boolean inReadyQueue;

  /** Null until an attempt reports its start, progress or a log line. */
  @NotStored public @Nullable Object activityAttachment;

  /** Creates the task at {@code index} of {@code submit}. Only a snapshot gives an ended state. */
  Task(
      Submit submit,
      int index,
      BoundDefinition definition,
      long order,
      long submittedAt,
      TaskState state) {
    this.number = submit.getTask() + index;
    this.batchIndex = definition.spec.hasBatch() ? submit.getBatchIndex() + index : 0;
    this.attributes = submit.getAttributes();
    this.argument = submit.getArguments(index);
    this.definition = definition;
    this.order = order;
    this.submittedAt = submittedAt;
    this.state = state;
  }

  public TaskState getState() {
    return state;
  }

  void transitionTo(TaskState next) {
    state = state.transitionTo(next);
  }

  void assignTo(Slot newSlot, long newAttemptId) {
    transitionTo(TaskState.ASSIGNED);
    slot = newSlot;
    attemptId = newAttemptId;
    newSlot.tasks.add(this);
  }

  /** An omitted failure that was read from the store is replaced with the shared instance. */
  void setOutcome(TaskOutcome newOutcome) {
    outcome =
        newOutcome.hasFailure() && Failures.isOmitted(newOutcome.getFailure())
            ? newOutcome.toBuilder()
                .setFailure(Failures.omitDetails(newOutcome.getFailure()))
                .build()
            : newOutcome;
  }

  public boolean isWaiting() {
    return state == TaskState.WAITING;
  }

  public boolean hasEnded() {
    return state.hasEnded();
  }

  /** Returns the state that users see, in which a prefetched task still counts as queued. */
  public State getVisibleState() {
    if (outcome != null) {
      return outcome.getState();
    }
    return slot != null && equals(slot.getRunningTask()) ? State.STATE_RUNNING : State.STATE_QUEUED;
  }

  public TaskOwner getOwner() {
    return definition.owner;
  }

  public String getId() {
    return Protocol.formatTaskId(getOwner().id, number);
  }

  public String getName() {
    if (!attributes.getName().isEmpty()) {
      return attributes.getName();
    }
    String definitionName = definition.spec.getName();
    return definition.spec.hasBatch() ? definitionName + " #" + batchIndex : definitionName;
  }

  public String getExclusionKey() {
    return attributes.getExclusionKey();
  }

  public boolean hasIdempotencyKey() {
    return !attributes.getIdempotencyKey().isEmpty();
  }

  /** Returns the number of the current or last attempt, from 1. */
  public int getAttemptNumber() {
    return execution.getSpentAttempts() + 1;
  }

  public @Nullable StopSpec getStopRequest() {
    return execution.hasStop() ? execution.getStop() : null;
  }

  public boolean hasRetriesLeft() {
    return getAttemptNumber() < definition.getOptions().getRetry().getAttempts();
  }

  public boolean hasDeadline() {
    return attributes.getDeadlineMillis() != 0;
  }

  /**
   * Returns what is left at {@code wallMillis} of a duration that began when the application
   * submitted the task. The result is negative once the duration has passed.
   */
  public long computeRemainingMillis(long durationMillis, long wallMillis) {
    // The wall clock may have been set back since the task was stored.
    return RequestValidator.clampMillis(durationMillis)
        - attributes.getUnsentMillis()
        - Math.max(0, wallMillis - submittedAt);
  }

  /** Like {@link #computeRemainingMillis}, for the initial delay, or the backoff before a retry. */
  public long computeRemainingDelayMillis(long wallMillis) {
    if (getAttemptNumber() == 1) {
      return computeRemainingMillis(attributes.getDelayMillis(), wallMillis);
    }
    RetrySpec retry = definition.getOptions().getRetry();
    long maxBackoffMillis =
        Math.max(
            RequestValidator.clampMillis(retry.getBackoffMillis()),
            RequestValidator.clampMillis(retry.getMaxBackoffMillis()));
    return Math.min(execution.getNotBefore() - wallMillis, maxBackoffMillis);
  }

  /** Returns the category that counts {@link #estimateBytes}. */
  Category getMemoryCategory() {
    if (state == TaskState.RELEASED) {
      return Category.HISTORY;
    }
    return state == TaskState.KEY_RETAINED ? Category.KEYS : Category.PENDING;
  }

  /** Estimates the task's size, without its log and its definition. */
  public long estimateBytes() {
    long bytes = OVERHEAD_BYTES + argument.size() + estimateBytes(attributes);
    if (getMemoryCategory() == Category.PENDING
        && definition.batch != null
        && definition.batch.isNamed()) {
      bytes += MESSAGE_OVERHEAD_BYTES; // The entry in the batch's checkpoint.
    }
    if (outcome == null) {
      // The initial delay and each retry's backoff use the same timer.
      boolean mayBeDelayed = attributes.getDelayMillis() != 0 || execution.getSpentAttempts() > 0;
      bytes += (hasDeadline() ? TIMER_BYTES : 0) + (mayBeDelayed ? TIMER_BYTES : 0);
    }
    if (execution.getSpentAttempts() > 0 || execution.hasStop()) {
      bytes += MESSAGE_OVERHEAD_BYTES + estimateBytes(execution.getStop());
      for (AttemptInfo attempt : execution.getEarlierAttemptsList()) {
        bytes += MESSAGE_OVERHEAD_BYTES + estimateBytes(attempt);
      }
    }
    if (outcome != null) {
      bytes +=
          outcome.getValue().size()
              + outcome.getLocation().length()
              + estimateBytes(outcome.getScriptOutput());
      bytes +=
          !outcome.hasFailure() || Failures.isOmitted(outcome.getFailure())
              ? 0
              : estimateBytes(outcome.getFailure());
    }
    return bytes;
  }

  private static long estimateBytes(MessageLite message) {
    int size = message.getSerializedSize();
    return size == 0 ? 0 : MESSAGE_OVERHEAD_BYTES + size;
  }

  /** Estimates the size of the stored log's lines. */
  public long estimateLogBytes() {
    LogTail log = execution.getLog();
    return log.getLinesCount() == 0
        ? 0
        : log.getSerializedSize() + LINE_OVERHEAD_BYTES * log.getLinesCount();
  }

  long getKeyedValueBytes() {
    return state.isOutcomeRetained() && hasIdempotencyKey()
        ? requireNonNull(outcome).getValue().size()
        : 0;
  }

  long getUnreadValueBytes() {
    return state == TaskState.UNREAD ? requireNonNull(outcome).getValue().size() : 0;
  }
}
