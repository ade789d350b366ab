package dev.pumphouse.client.core.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.core.tasks.OutputSink;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskSettings;
import dev.pumphouse.common.util.Sha256;
import dev.pumphouse.proto.BatchSpec;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.Stop;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.TaskAttributes;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Submits and stops tasks, and decides whether the session has capacity for another task. */
public final class SubmitController {
  /** Tasks with equal keys share a definition. */
  private record DefinitionKey(
      Kind kind, Object function, Options options, boolean streamed, @Nullable BatchSpec batch) {
    /** Contains no message: the first hash of one spends 40 ms on protobuf's descriptors. */
    List<Object> toLookupKey() {
      return List.of(
          kind, function, options.toByteString(), streamed, batch == null ? 0 : batch.getId());
    }
  }

  private final SessionCore session;
  private final Options defaultOptions;
  private final String build;
  private final int maxPendingTasks;

  /** Most submits repeat the previous submit's key, and then need no lookup. */
  private @Nullable DefinitionKey lastKey;

  private long lastDefinitionId;

  SubmitController(SessionCore session, Options defaultOptions, String build, int maxPendingTasks) {
    this.build = build;
    this.session = session;
    this.defaultOptions = defaultOptions;
    this.maxPendingTasks = maxPendingTasks;
  }

  public boolean hasCapacity() {
    return !session.core.isOutboxFull()
        && !session.core.isCoordinatorFull()
        && session.table.getLiveCount() + getUnconsumedCount() < maxPendingTasks;
  }

  /** Counts the ended tasks that wait for the application to read, pump or acknowledge them. */
  private long getUnconsumedCount() {
    return Math.max(session.table.getUnreadCount(), session.shell.getUndispatchedOutcomeCount())
        + session.acks.getExplicitCount();
  }

  /** Whether only reading or acknowledging outcomes can free capacity. */
  public boolean isBlockedByUnreadOutcomes() {
    return getUnconsumedCount() >= maxPendingTasks
        || (session.core.isCoordinatorFull()
            && session.table.getLiveCount() == 0
            && session.core.getLiveTaskCount() == 0
            && session.table.getUnreadCount() + session.acks.getUnacknowledgedCount() > 0);
  }

  /** The error for a submit while {@link #isBlockedByUnreadOutcomes}. */
  public PumphouseException createCapacityError() {
    String limit =
        getUnconsumedCount() >= maxPendingTasks
            ? "the limit maxPendingTasks(" + maxPendingTasks + ")"
            : "the coordinator's memory";
    long unacknowledgedCount = session.acks.getUnacknowledgedCount();
    if (unacknowledgedCount > session.table.getUnreadCount()) {
      return new PumphouseException(
          "%d outcomes have been read but not acknowledged, and fill %s: call acknowledge() on the batch, the session or each task when they are stored"
              .formatted(unacknowledgedCount, limit));
    }
    String format =
        session.table.getUnreadCount() < getUnconsumedCount()
            ? "%d ended tasks wait for their listeners, and fill %s: call pump(), or use"
                + " attach(executor)"
            : "%d results are unread, and fill %s: read them, forget them, or submit with"
                + " discardResult()";
    return new PumphouseException(format.formatted(getUnconsumedCount(), limit));
  }

  /**
   * Submits a task without checking capacity. If the task table has a task with the same
   * idempotency key, returns that task instead.
   */
  public TaskRecord submitTask(
      EncodedTask encoded, TaskSettings settings, @Nullable OutputSink outputSink) {
    String key = settings.attributes().getIdempotencyKey();
    long keyedNumber = key.isEmpty() ? 0 : computeTaskNumber(key);
    if (keyedNumber != 0) {
      TaskRecord existing = session.table.findTask(keyedNumber);
      if (existing != null) {
        return existing;
      }
      // An acknowledgement for the purged task must not count for the repeated one.
      var unused = session.acks.untrackOutcome(keyedNumber);
      session.core.sendAcknowledgements();
    }
    return addTask(keyedNumber, encoded, settings, outputSink, null, 0);
  }

  /** Submits one input of a batch without checking capacity. The caller flushes. */
  public TaskRecord submitBatchTask(
      EncodedTask encoded, TaskSettings settings, BatchSpec batch, long batchIndex) {
    return addTask(0, encoded, settings, null, batch, batchIndex);
  }

  private static long computeTaskNumber(String idempotencyKey) {
    byte[] digest = Sha256.createDigest().digest(idempotencyKey.getBytes(UTF_8));
    return ByteBuffer.wrap(digest).getLong() | Long.MIN_VALUE;
  }

  /** {@code keyedNumber} is 0 for a task with no idempotency key. */
  private TaskRecord addTask(
      long keyedNumber,
      EncodedTask encoded,
      TaskSettings settings,
      @Nullable OutputSink outputSink,
      @Nullable BatchSpec batch,
      long batchIndex) {
    session.reads.recordSubmit();
    long definitionId = getDefinitionId(encoded, settings, outputSink != null, batch);
    long number = keyedNumber != 0 ? keyedNumber : session.core.allocateNumber();
    TaskAttributes attributes = settings.attributes();
    String name = attributes.getName().isEmpty() ? encoded.taskName() : attributes.getName();
    Failure rejection = encoded.rejection();
    if (!name.isEmpty() || rejection != null) {
      TaskAttributes.Builder builder = attributes.toBuilder().setName(name);
      attributes = (rejection == null ? builder : builder.setRejection(rejection)).build();
    }
    if (attributes.getDelayMillis() != 0 || attributes.getDeadlineMillis() != 0) {
      attributes =
          attributes.toBuilder().setClientSubmittedAt(session.core.getClockMillis()).build();
    }
    long sequence =
        session.core.submitTask(number, definitionId, batchIndex, attributes, encoded.argument());
    // A batch's task may share a frame with the next ones, unless a slot is idle.
    if (batch == null || session.table.getLiveCount() < session.core.getSlotCount()) {
      session.core.requestFlush();
    }
    TaskRecord task =
        new TaskRecord(
            number,
            name.isEmpty() ? encoded.definitionName() : name,
            sequence,
            settings.options().getDiscardResult(),
            outputSink);
    task.context = attributes.getContext();
    session.table.addTask(task);
    return task;
  }

  @SuppressWarnings("ReferenceEquality") // Identity is the fast test; the table has the full one.
  private long getDefinitionId(
      EncodedTask encoded, TaskSettings settings, boolean streamed, @Nullable BatchSpec batch) {
    DefinitionKey last = lastKey;
    if (last == null
        || last.function() != encoded.function()
        || last.kind() != encoded.kind()
        || last.options() != settings.options()
        || last.streamed() != streamed
        || last.batch() != batch) {
      lastKey =
          new DefinitionKey(
              encoded.kind(), encoded.function(), settings.options(), streamed, batch);
      lastDefinitionId =
          session.core.getOrSendDefinition(
              lastKey.toLookupKey(),
              () -> {
                Definition.Builder definition =
                    encoded.toDefinition(
                        settings
                            .mergeWithDefaults(defaultOptions)
                            .setStreamOutput(streamed)
                            .build(),
                        build);
                return batch == null ? definition : definition.setBatch(batch);
              });
    }
    return lastDefinitionId;
  }

  /** Has no effect if the task has ended or the session is closing. */
  public void requestStop(TaskRecord task, StopSpec spec) {
    if (!task.isDone() && !session.core.isClosing()) {
      // A later cancel must not replace a kill.
      task.stopSpec = task.stopSpec != null && task.stopSpec.getKill() ? task.stopSpec : spec;
      session.core.sendMessage(
          ClientMessage.newBuilder().setStop(Stop.newBuilder().setTask(task.number).setSpec(spec)));
    }
  }
}
