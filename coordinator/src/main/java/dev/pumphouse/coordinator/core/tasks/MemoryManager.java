package dev.pumphouse.coordinator.core.tasks;

import static dev.pumphouse.coordinator.core.state.Transaction.newChangeBuilder;

import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.Failures;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.state.ClusterState;
import dev.pumphouse.coordinator.core.state.MemoryUsage.Category;
import dev.pumphouse.coordinator.core.state.Session;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.TaskOwner;
import dev.pumphouse.coordinator.core.state.TaskState;
import dev.pumphouse.coordinator.core.state.Transaction;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.LogTail;
import dev.pumphouse.proto.OutcomeAck;
import dev.pumphouse.proto.TaskOutcome;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * Keeps the coordinator within its memory limit, by backpressure, spilling, eviction and rejection.
 * Each decision is a change in the journal, so a replay frees what the writer freed, in any heap.
 */
public record MemoryManager(ClusterState state, Transaction transaction, CoordinatorLimits limits) {
  /** Above this size of unread results, a session's results are spilled to the store. */
  private static final long MAX_SESSION_RESULT_BYTES = 32 << 20;

  private static final int MIN_SPILLED_RESULT_BYTES = 64;
  private static final int MAX_KEYED_RESULT_BYTES = 1024;

  /** Whether {@code session} must wait with its submits. A large job never blocks a small job. */
  public boolean isFull(Session session) {
    return state.memory.getTotalBytes() > limits.memoryBytes() && isLarge(session);
  }

  private boolean isLarge(TaskOwner owner) {
    return owner.pendingBytes > limits.getSmallSessionBytes();
  }

  private boolean exceedsHardLimit(long addedBytes) {
    return state.memory.getTotalBytes() + addedBytes > limits.getHardLimitBytes();
  }

  /**
   * Rejects {@code subject} unless {@code addedBytes} more of {@link Category#RESIDENT} fit.
   * Waiting would not help, since no task's end frees resident bytes.
   */
  public void checkResidentBytes(String subject, long addedBytes) {
    if (addedBytes <= 0) {
      return;
    }
    if (getBytes(Category.RESIDENT) + addedBytes > limits.memoryBytes() / 2) {
      dropCodeOfExpiredClients();
    }
    // Backpressure lets tasks fill the whole limit, and the heap has only so much more.
    long pendingBytes = Math.min(getBytes(Category.PENDING), limits.memoryBytes());
    long maxBytes = limits.memoryBytes() - Math.max(0, pendingBytes - limits.memoryBytes() / 3);
    if (getBytes(Category.RESIDENT) + addedBytes > maxBytes) {
      throw RequestRejectedException.conflict(
          "the coordinator has no memory for "
              + subject
              + ": it needs "
              + addedBytes
              + " bytes, and sessions, functions, blackboards, checkpoints and schedules hold "
              + getBytes(Category.RESIDENT)
              + " of the "
              + maxBytes
              + " that they may. Remove what is unused, or give the coordinator a larger heap");
    }
  }

  /**
   * Rejects a new session that does not fit. A named session outlives its client, and a small one
   * gets no backpressure, so the tasks of small sessions count here as if they were resident.
   */
  public void checkNewSession(ClientHello hello) {
    long exemptBytes =
        hello.getSessionName().isEmpty()
            ? 0
            : state.listSessions().stream()
                .mapToLong(session -> Math.min(session.pendingBytes, limits.getSmallSessionBytes()))
                .sum();
    if (exemptBytes > limits.memoryBytes()) {
      throw RequestRejectedException.conflict(
          "the coordinator has no memory for another named session: the live and unread tasks of"
              + " other sessions fill its limit of "
              + limits.memoryBytes()
              + " bytes. Remove unused sessions, or give the coordinator a larger heap");
    }
    checkResidentBytes("another session", hello.getSerializedSize());
  }

  /** Such a client may return and use its definitions, so they are kept while memory is ample. */
  private void dropCodeOfExpiredClients() {
    state.listSessions().stream()
        .filter(session -> !session.isLeased() && session.holdsCode())
        .forEach(
            session ->
                transaction.write(newChangeBuilder(session).setDetached(true).setDropCode(true)));
  }

  /** Returns {@code outcome} with its value kept, discarded or spilled to the store. */
  TaskOutcome spillOrDiscardResult(Task task, TaskOutcome outcome) {
    TaskOwner owner = task.getOwner();
    int size = outcome.getValue().size();
    if (size > 0
        && (task.definition.getOptions().getDiscardResult() || !owner.deliversOutcomes())) {
      return outcome.toBuilder().clearValue().build();
    }
    if (owner.closed) {
      return outcome; // A closed session retains no result, so the event must carry the value.
    }
    boolean overLimit =
        owner.unreadValueBytes + size > MAX_SESSION_RESULT_BYTES
            || state.retention.unreadValueBytes + size > limits.getMaxUnreadValueBytes()
            || exceedsHardLimit(size);
    return (overLimit && size >= MIN_SPILLED_RESULT_BYTES)
            || (size > MAX_KEYED_RESULT_BYTES && task.hasIdempotencyKey())
        ? spillResult(task, outcome)
        : outcome;
  }

  private TaskOutcome spillResult(Task task, TaskOutcome outcome) {
    transaction.storeResult(task, outcome.getValue());
    return outcome.toBuilder().clearValue().setStoredBytes(outcome.getValue().size()).build();
  }

  /** Returns what is kept of an outcome that a connected client gets as {@code delivered}. */
  TaskOutcome reduceOutcome(Task task, TaskOutcome delivered) {
    int size = delivered.getValue().size();
    TaskOutcome kept =
        task.hasIdempotencyKey()
                && !task.getOwner().closed
                && size >= MIN_SPILLED_RESULT_BYTES
                && state.retention.keyedValueBytes + size > limits.getMaxKeyedValueBytes()
            ? spillResult(task, delivered)
            : delivered;
    return kept.hasFailure() && !mayKeepFailure(task, kept.getFailure())
        ? kept.toBuilder().setFailure(Failures.omitDetails(kept.getFailure())).build()
        : kept;
  }

  /** Backpressure cannot stop the tasks that are already accepted from failing. */
  boolean mayKeepFailure(Task task, Failure failure) {
    return !isLarge(task.getOwner()) || !exceedsHardLimit(failure.getSerializedSize());
  }

  /** Evicts the logs, the history and the idempotency keys that exceed their shares. */
  public void evictExcess() {
    if (hasExcessKeys()) {
      evictKeys();
    }
    if (getBytes(Category.HISTORY) > limits.getMaxHistoryBytes()) {
      evictOldest(
          Category.HISTORY,
          limits.getMaxHistoryBytes(),
          task -> task.getState() == TaskState.RELEASED ? task.estimateBytes() : 0);
    }
    if (getBytes(Category.LOGS) > limits.getMaxEndedLogBytes()) {
      evictOldest(Category.LOGS, limits.getMaxEndedLogBytes(), Task::estimateLogBytes);
    }
  }

  /**
   * Evicts an eighth more than the excess, which amortizes the visit to the history. It takes from
   * the larger of the two histories, so that many successes do not evict the failures.
   */
  private void evictOldest(Category category, long maxBytes, ToLongFunction<Task> sizeOf) {
    Predicate<Task> holdsBytes = task -> sizeOf.applyAsLong(task) > 0;
    ArrayDeque<Task> completed =
        new ArrayDeque<>(state.retention.streamCompletedHistory().filter(holdsBytes).toList());
    ArrayDeque<Task> failed =
        new ArrayDeque<>(state.retention.streamFailedHistory().filter(holdsBytes).toList());
    long failedBytes = failed.stream().mapToLong(sizeOf).sum();
    while (getBytes(category) > maxBytes - maxBytes / 8) {
      boolean takeFailed = 2 * failedBytes > getBytes(category);
      Task task = (takeFailed ? failed : completed).remove();
      failedBytes -= takeFailed ? sizeOf.applyAsLong(task) : 0;
      // The line count stays, so that a reader of the log is told how many lines were dropped.
      transaction.write(
          newChangeBuilder(task)
              .setLogged(LogTail.newBuilder().setEnd(task.execution.getLog().getEnd()))
              .setLeavesHistory(category == Category.HISTORY));
    }
  }

  /** Whether {@link #evictExcess} has left keys to evict in the next transaction. */
  public boolean hasExcessKeys() {
    return getBytes(Category.KEYS)
        > limits.getMaxKeyBytes(getBytes(Category.RESIDENT) + getBytes(Category.ENDED_DEFINITIONS));
  }

  /** Evicts the oldest keys of the session whose keys take the most memory. */
  private void evictKeys() {
    Session session =
        Collections.max(
            state.listSessions(), Comparator.comparingLong(candidate -> candidate.keyBytes));
    for (int count = 0;
        count < limits.getMaxBulkTaskCount() && session.keyBytes > 0 && hasExcessKeys();
        count++) {
      releaseOutcome(session.streamKeyRetainedTasks().findFirst().orElseThrow());
    }
  }

  /** Drops the outcome of a session's task, and frees its idempotency key. */
  void releaseOutcome(Task task) {
    transaction.write(
        newChangeBuilder(task.getOwner())
            .setAcknowledged(OutcomeAck.newBuilder().addTasks(task.number).setForget(true)));
  }

  private long getBytes(Category category) {
    return state.memory.getBytes(category);
  }
}
