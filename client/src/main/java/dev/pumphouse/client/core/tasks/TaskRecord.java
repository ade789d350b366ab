package dev.pumphouse.client.core.tasks;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.proto.Progress;
import dev.pumphouse.proto.StopSpec;
import org.jspecify.annotations.Nullable;

/**
 * The client's state for one task. The volatile fields may be read on any thread; the others are
 * guarded by the session's lock.
 */
public final class TaskRecord {
  public final long number;
  public final long submitSequence;
  public final boolean discardsResult;

  public volatile String name;
  private volatile TaskState state = TaskState.QUEUED;
  volatile int attempt;
  public volatile Progress progress = Progress.getDefaultInstance();
  private int retryCount;

  /** Set once, before {@link #state} becomes final. */
  @Nullable TaskResult result;

  private volatile boolean awaited;
  private volatile boolean awaitAborted;
  private boolean abandoned;

  /** The last stop that was requested, which a restored coordinator needs again. */
  public @Nullable StopSpec stopSpec;

  public boolean inBatch;
  boolean read;

  /** The context of the submit, while the task is live. */
  public ByteString context = ByteString.EMPTY;

  public @Nullable OutcomeFuture future;
  public @Nullable OutputSink outputSink;

  /** Set while the task is live and a batch of this client tracks it. */
  public @Nullable Runnable batchCallback;

  /** The object that represents the task to the application. Guarded by this record's monitor. */
  public @Nullable Object handle;

  // The links of the TaskQueue that contains the task.
  @Nullable TaskQueue queue;
  @Nullable TaskRecord previous;
  @Nullable TaskRecord next;

  /**
   * {@code submitSequence} is the outbox sequence of the submit; 0 for an earlier client's task.
   */
  public TaskRecord(
      long number,
      String name,
      long submitSequence,
      boolean discardsResult,
      @Nullable OutputSink outputSink) {
    this.number = number;
    this.name = name;
    this.submitSequence = submitSequence;
    this.discardsResult = discardsResult;
    this.outputSink = outputSink;
  }

  /** The last known state. A COMPLETED task becomes FAILED if its result cannot be decoded. */
  public TaskState getState() {
    return state;
  }

  public boolean isDone() {
    return state.isFinal();
  }

  void transitionTo(TaskState newState) {
    if (isDone() && !(state == TaskState.COMPLETED && newState == TaskState.FAILED)) {
      throw new IllegalStateException(
          "task " + number + " cannot change from " + state + " to " + newState);
    }
    state = newState;
  }

  public int getAttempt() {
    return attempt;
  }

  public int getRetryCount() {
    return retryCount;
  }

  void countRetry() {
    retryCount++;
    progress = Progress.getDefaultInstance();
  }

  /** The task must have ended. */
  public TaskResult getResult() {
    return requireNonNull(result);
  }

  public boolean isRead() {
    return read;
  }

  /** Whether a thread is in {@code await}, and will read the outcome. */
  public boolean isAwaited() {
    return awaited;
  }

  public void beginAwait() {
    awaited = true;
  }

  /** {@code aborted} is true if the {@code await} ended by a timeout or an interrupt. */
  public void endAwait(boolean aborted) {
    if (aborted) {
      awaitAborted = true;
    }
    awaited = false;
  }

  /** Whether the task was stopped after an aborted {@code await}, so that it has no reader. */
  public boolean isAbandoned() {
    return abandoned;
  }

  public void recordStopByHandle() {
    abandoned = awaitAborted && future == null && !inBatch;
  }
}
