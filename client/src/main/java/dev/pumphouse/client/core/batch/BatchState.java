package dev.pumphouse.client.core.batch;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.client.BatchCounts;
import dev.pumphouse.client.EarlierFailure;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.acks.AckScope;
import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.core.tasks.TaskQueue;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskSettings;
import dev.pumphouse.proto.BatchParameter;
import dev.pumphouse.proto.BatchSpec;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.OutcomeAck;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.TaskAttributes;
import java.util.ArrayDeque;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One run of a batch. Decides when to accept another input, whether an input needs a task, which
 * outcome is delivered next, and when an outcome is acknowledged.
 */
public final class BatchState<T extends @Nullable Object> {
  private final SessionCore session;
  private final BatchSettings settings;
  private final BatchSpec spec;

  /** The outcomes that have been taken and not acknowledged. */
  public final AckScope scope;

  private final BatchWindow window;
  private final BatchCounters<T> counters;
  private final TaskQueue liveTasks = new TaskQueue();

  /** With {@code inOrder}, every entry that has not been taken; otherwise the ended ones. */
  private final ArrayDeque<BatchEntry<T>> deliveryQueue = new ArrayDeque<>();

  private long nextIndex;

  /** The number of inputs whose outcomes have not been taken. */
  private long outstandingCount;

  private boolean exhausted;
  private boolean stopped;
  private boolean closed;

  /**
   * Starts a run that has no inputs yet.
   *
   * @param size the number of inputs, if known
   * @param parameterDigests the result of {@link BatchCheckpoint#checkParameters}
   * @param nanoClock returns monotonic nanoseconds
   */
  public BatchState(
      SessionCore session,
      BatchSettings settings,
      OptionalLong size,
      List<BatchParameter> parameterDigests,
      LongSupplier nanoClock) {
    this.session = session;
    this.settings = settings;
    this.spec =
        BatchSpec.newBuilder()
            .setId(session.core.allocateNumber())
            .setName(settings.name())
            .setSize(size.orElse(0))
            .addAllParameters(parameterDigests)
            .build();
    this.scope = new AckScope(settings.explicitAcknowledgement() || session.reads.isExplicit());
    this.window = new BatchWindow(nanoClock);
    this.counters = new BatchCounters<>(size);
  }

  public BatchCounts getCounts() {
    return counters.toCounts(liveTasks.size());
  }

  public List<EarlierFailure<T>> listEarlierFailures() {
    return counters.listEarlierFailures();
  }

  public long getNextIndex() {
    return nextIndex;
  }

  public boolean isStopped() {
    return stopped;
  }

  public boolean isClosed() {
    return closed;
  }

  public boolean hasMoreInputs() {
    return !exhausted && !stopped;
  }

  public boolean hasOutstandingInputs() {
    return outstandingCount > 0;
  }

  /** Whether the batch may still deliver an outcome. */
  public boolean isOpen() {
    return !closed && (hasMoreInputs() || hasOutstandingInputs());
  }

  /** Whether the batch could accept an input without waiting. */
  public boolean canAcceptInput() {
    return isWindowOpen() && session.submits.hasCapacity();
  }

  /**
   * Whether to read another input. With no outstanding input, only an attempt to submit can tell
   * whether capacity will become available.
   *
   * @param consumerWaiting whether an iterator waits, so the application will acknowledge no more
   */
  public boolean needsInput(boolean consumerWaiting) {
    return isWindowOpen()
        && (session.submits.hasCapacity()
            || (outstandingCount == 0 && (consumerWaiting || !settings.pullInBackground())));
  }

  private boolean isWindowOpen() {
    return hasMoreInputs()
        && window.hasCapacity(liveTasks.size(), outstandingCount, session.core.getSlotCount());
  }

  /** Whether {@link #addInput} submits a task for an input whose checkpoint is {@code earlier}. */
  public boolean needsNewTask(@Nullable CheckpointEntry earlier) {
    return earlier == null
        || earlier.state() == TaskState.CANCELLED
        || (settings.rerunFailures()
            && earlier.state().isFinal()
            && earlier.state() != TaskState.COMPLETED);
  }

  /** Throws if this is a named batch whose checkpoint has been restored from a backup. */
  public void checkNotRestored() {
    if (settings.isNamed() && session.core.precedesRestore(spec.getId())) {
      throw new PumphouseException(
          "the coordinator was restored from a backup while batch \"%s\" ran: run the batch again, and it resumes from the backup's checkpoint"
              .formatted(settings.name()));
    }
  }

  /** Submits, skips or resumes the next input. {@code earlier} is null for a new input. */
  public void addInput(T input, EncodedTask encoded, @Nullable CheckpointEntry earlier) {
    addInput(input, encoded, earlier, /* key= */ null);
  }

  /** {@code key} is null unless the batch resumes by key. */
  public void addInput(
      T input,
      EncodedTask encoded,
      @Nullable CheckpointEntry earlier,
      KeyedCheckpoint.@Nullable InputKey key) {
    checkNotRestored();
    long index = nextIndex++;
    if (stopped) {
      return;
    }
    if (earlier == null || needsNewTask(earlier)) {
      addEntry(
          new BatchEntry<>(input, index, key, submitInput(encoded, index, key)),
          encoded.argument().size());
    } else if (earlier.state().isFinal()) {
      counters.countSkipped(input, index, earlier);
    } else {
      boolean wasRead = session.acks.isUnacknowledged(earlier.taskNumber());
      BatchEntry<T> entry =
          new BatchEntry<>(
              input, index, key, session.reads.adoptUnacknowledged(earlier.taskNumber()));
      entry.endedInEarlierRun = wasRead || entry.task.isDone();
      entry.rerunTask = settings.rerunFailures() ? encoded : null;
      addEntry(entry, 0);
    }
  }

  private TaskRecord submitInput(
      EncodedTask encoded, long index, KeyedCheckpoint.@Nullable InputKey key) {
    TaskSettings tasks = settings.tasks();
    if (key == null) {
      return session.submits.submitBatchTask(encoded, tasks, spec, index);
    }
    TaskAttributes attributes = tasks.attributes().toBuilder().setBatchKey(key.digest()).build();
    return session.submits.submitBatchTask(
        encoded, new TaskSettings(tasks.options(), attributes), spec, key.checkpointIndex());
  }

  /**
   * Drops the unread outcomes of earlier runs' tasks whose keys this run has not had, since no
   * input could receive them. The application may never have had them, so a later run with such a
   * key runs the input again.
   */
  public void dropUnclaimedOutcomes(List<Long> taskNumbers) {
    List<TaskRecord> tasks =
        taskNumbers.stream()
            .flatMap(number -> Stream.ofNullable(session.table.findTask(number)))
            .filter(task -> task.isDone() && !task.isRead())
            .toList();
    // Once this run has stopped, a later run may already expect those outcomes.
    if (!tasks.isEmpty() && !stopped) {
      session.core.sendMessage(
          ClientMessage.newBuilder()
              .setOutcomeAck(
                  OutcomeAck.newBuilder()
                      .setUndelivered(true)
                      .addAllTasks(tasks.stream().map(task -> task.number).toList())));
      for (TaskRecord task : tasks) {
        session.reads.discardOutcome(task);
        session.acks.releaseSpilledValue(task);
      }
    }
  }

  /** {@code complete} is false if the source threw, so that the number of inputs is unknown. */
  public void endInputs(boolean complete) {
    exhausted = true;
    if (complete) {
      counters.size = OptionalLong.of(nextIndex);
    }
  }

  private void addEntry(BatchEntry<T> entry, int inputBytes) {
    outstandingCount++;
    if (settings.inOrder()) {
      deliveryQueue.add(entry);
    }
    trackTask(entry, inputBytes);
  }

  private void trackTask(BatchEntry<T> entry, int inputBytes) {
    entry.task.inBatch = true;
    if (entry.task.isDone()) {
      handleTaskEnded(entry, inputBytes);
    } else {
      liveTasks.add(entry.task);
      entry.task.batchCallback = () -> handleTaskEnded(entry, inputBytes);
    }
  }

  private void handleTaskEnded(BatchEntry<T> entry, int inputBytes) {
    TaskRecord task = entry.task;
    TaskState state = task.getState();
    liveTasks.remove(task);
    if (state != TaskState.COMPLETED) {
      if (canRerun(entry) && isFailureOfEarlierRun(entry)) {
        rerunInput(entry);
        return;
      }
      entry.rerunTask = null;
    }
    window.recordTaskEnded(inputBytes + task.getResult().byteCount);
    entry.countedAsCompleted = state == TaskState.COMPLETED;
    counters.countEnded(state);
    if (!closed && !settings.inOrder()) {
      deliveryQueue.add(entry);
    } else if (closed && !settings.isNamed()) {
      session.reads.discardOutcome(task);
    }
    checkFailureLimit();
  }

  private boolean canRerun(BatchEntry<T> entry) {
    return entry.rerunTask != null && !stopped && !closed && !session.core.isClosing();
  }

  /**
   * The coordinator may report an earlier run's lost agent or cancel only after this run has begun.
   * Any other failure of a task that was still live belongs to this run.
   */
  private static boolean isFailureOfEarlierRun(BatchEntry<?> entry) {
    TaskState state = entry.task.getState();
    return entry.endedInEarlierRun || state == TaskState.LOST || state == TaskState.CANCELLED;
  }

  /** The new task replaces an unread one, so it needs no further capacity. */
  private void rerunInput(BatchEntry<T> entry) {
    EncodedTask encoded = requireNonNull(entry.rerunTask);
    entry.rerunTask = null;
    // The coordinator accepts an index again only after the acknowledgement of its last outcome.
    session.reads.discardOutcome(entry.task);
    session.acks.releaseSpilledValue(entry.task);
    session.core.sendAcknowledgements();
    entry.task = submitInput(encoded, entry.index, entry.key);
    trackTask(entry, encoded.argument().size());
  }

  /** Whether {@link #takeEntry} would return an entry. */
  public boolean isReady() {
    BatchEntry<T> first = deliveryQueue.peek();
    return first != null && first.task.isDone() && first.rerunTask == null;
  }

  /**
   * Returns the next entry if it has an earlier run's result, and runs again unless that result can
   * be decoded. The caller decodes the result, and then calls {@link #finishVerification}.
   */
  public @Nullable BatchEntry<T> findUnverifiedEntry() {
    BatchEntry<T> first = deliveryQueue.peek();
    return first != null && first.rerunTask != null && first.task.isDone() ? first : null;
  }

  /** Returns whether the input runs again. */
  public boolean finishVerification(BatchEntry<T> entry) {
    if (entry.task.getState() == TaskState.COMPLETED || !canRerun(entry)) {
      entry.rerunTask = null;
      return false;
    }
    counters.uncountCompleted();
    if (!settings.inOrder()) {
      deliveryQueue.remove(entry);
    }
    rerunInput(entry);
    return true;
  }

  /** Reads the next outcome. Returns null if none is ready. */
  public @Nullable BatchEntry<T> takeEntry() {
    if (!isReady()) {
      return null;
    }
    BatchEntry<T> entry = deliveryQueue.remove();
    outstandingCount--;
    session.reads.markRead(entry.task, scope);
    return entry;
  }

  /** Acknowledges an entry that an iterator has moved past, unless acknowledgement is explicit. */
  public void finishEntry(BatchEntry<T> entry) {
    if (!scope.isExplicit()) {
      session.acks.acknowledgeIfInScope(entry.task.number, scope);
    }
  }

  /** The entry's acknowledgement will record {@code failure} instead of its result. */
  public void markFailed(BatchEntry<T> entry, Failure failure) {
    if (entry.countedAsCompleted) {
      session.reads.recordDecodingFailure(entry.task, failure);
      reclassifyAsFailed(entry);
    }
  }

  /** Moves an entry that was counted as completed to the failures. */
  public void reclassifyAsFailed(BatchEntry<T> entry) {
    entry.countedAsCompleted = false;
    counters.uncountCompleted();
    counters.countEnded(TaskState.FAILED);
    checkFailureLimit();
  }

  private void checkFailureLimit() {
    if (counters.getFailedCountOfThisRun() >= settings.failureLimit() && !stopped) {
      stopTasks(StopSpec.newBuilder().setUnlessStarted(true).build());
    }
  }

  /** Accepts no more inputs, and asks the coordinator to stop the live tasks. */
  public void stopTasks(StopSpec stopSpec) {
    stopped = true;
    liveTasks.toList().forEach(task -> session.submits.requestStop(task, stopSpec));
  }

  /** Kills and discards the tasks of an unnamed batch. A named batch's tasks continue. */
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    boolean unfinished = !exhausted || liveTasks.size() > 0;
    if (!settings.isNamed()) {
      if (unfinished) {
        stopTasks(StopSpec.newBuilder().setKill(true).build());
      }
      deliveryQueue.stream()
          .map(entry -> entry.task)
          .filter(TaskRecord::isDone)
          .forEach(session.reads::discardOutcome);
      if (!scope.isExplicit()) {
        session.acks.acknowledgeScope(scope);
      }
    }
    stopped |= unfinished;
    deliveryQueue.clear();
  }
}
