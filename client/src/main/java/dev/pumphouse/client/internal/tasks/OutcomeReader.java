package dev.pumphouse.client.internal.tasks;

import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.core.acks.AckScope;
import dev.pumphouse.client.core.acks.OutcomeReadTracker;
import dev.pumphouse.client.core.acks.ThreadReads;
import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.pump.SessionMonitor;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports the application's reads to the {@link OutcomeReadTracker}. Adds the lock, the identity of
 * the calling thread, and the waits for the coordinator.
 */
public final class OutcomeReader {
  private static final Logger LOG = LoggerFactory.getLogger(OutcomeReader.class);

  private final SessionMonitor monitor;
  private final SessionCore session;
  private final ResultDecoder decoder;

  /**
   * Guarded by the lock. Not a ThreadLocal, which the common pool's threads erase between tasks.
   */
  private final Map<Thread, ThreadReads> readsByThread = new WeakHashMap<>();

  public OutcomeReader(SessionMonitor monitor, SessionCore session, ResultDecoder decoder) {
    this.monitor = monitor;
    this.session = session;
    this.decoder = decoder;
  }

  /**
   * Runs an action that reads outcomes, under the lock. A submit may be waiting for the capacity
   * that it frees.
   */
  public <T extends @Nullable Object> T callRead(Supplier<T> action) {
    monitor.lock.lock();
    boolean wasFull = !session.submits.hasCapacity();
    try {
      T value = action.get();
      session.core.flush();
      return value;
    } finally {
      if (wasFull) {
        monitor.pump.signalWaiters();
      }
      monitor.lock.unlock();
    }
  }

  private void runRead(Runnable action) {
    var unused =
        callRead(
            () -> {
              action.run();
              return true;
            });
  }

  /** Reads and acknowledges an outcome that has no further reader. */
  public void discardOutcome(TaskRecord task) {
    runRead(() -> session.reads.discardOutcome(task));
  }

  void readOnThisThread(TaskRecord task) {
    if (session.core.isNamed()) {
      runRead(
          () -> session.reads.readOnThread(task, getThreadReads(), monitor.pump.isInCallback()));
    } else {
      discardOutcome(task);
    }
  }

  public void readIntoFuture(TaskRecord task) {
    runRead(() -> session.reads.readIntoFuture(task));
  }

  private ThreadReads getThreadReads() {
    return readsByThread.computeIfAbsent(Thread.currentThread(), thread -> new ThreadReads());
  }

  public void readBatchOnThisThread(AckScope batchScope) {
    monitor.runLocked(() -> session.reads.readBatchOnThread(batchScope, getThreadReads()));
  }

  public void acknowledgeEarlierReads() {
    monitor.runLocked(() -> session.reads.acknowledgeEarlierReads(getThreadReads()));
  }

  /** Records that this thread has taken the outcome out of the task's future. */
  public void claimFuture(TaskRecord task) {
    if (session.core.isNamed()) {
      monitor.runLocked(() -> session.reads.claimFuture(task, getThreadReads()));
    }
  }

  /** {@code notifyListeners} runs without the lock, and returns whether no listener threw. */
  public void readThroughListeners(TaskRecord task, BooleanSupplier notifyListeners) {
    boolean tracked = callRead(() -> session.reads.beginListenerRead(task));
    boolean succeeded = false;
    try {
      succeeded = notifyListeners.getAsBoolean();
    } finally {
      if (tracked) {
        endListenerRead(task, succeeded);
      }
    }
  }

  private void endListenerRead(TaskRecord task, boolean succeeded) {
    monitor.runLocked(() -> session.reads.endListenerRead(task, succeeded));
  }

  public <H> List<H> pollCompleted(Function<TaskRecord, H> toHandle) {
    return callRead(() -> session.reads.pollCompleted(getThreadReads(), toHandle));
  }

  /** Acknowledges an outcome that has been read, and that the application cannot obtain. */
  public void acknowledgeUnused(TaskRecord task) {
    if (session.core.isNamed() && task.isDone()) {
      monitor.runAndSignal(() -> session.reads.acknowledgeOutcome(task));
    }
  }

  /** Acknowledges every outcome that has reached the application. */
  public void acknowledgeDelivered() {
    acknowledgeAndSync(session.reads::acknowledgeDelivered);
  }

  /** Runs {@code acknowledge} under the lock, and waits until the coordinator has stored that. */
  public void acknowledgeAndSync(Runnable acknowledge) {
    if (session.core.isNamed()) {
      monitor.runAndSignal(
          () -> {
            monitor.checkOpen();
            acknowledge.run();
          });
      syncAcknowledgements();
    }
  }

  /** Waits until the coordinator has stored each acknowledgement, even one that awaited a fetch. */
  public void syncAcknowledgements() {
    streamUnfetched(/* finishedOnly= */ true).forEach(decoder::fetchValue);
    monitor.runLocked(session.acks::releaseCollectedValues);
    monitor.syncWithCoordinator();
  }

  /** Lazy, so that a task which nothing else references can be collected after its fetch. */
  private Stream<TaskRecord> streamUnfetched(boolean finishedOnly) {
    return monitor.callLocked(() -> session.acks.listUnfetched(finishedOnly)).stream()
        .map(Reference::get)
        .flatMap(Stream::ofNullable);
  }

  /** Handles outlive their session, so this fetches spilled results, up to a third of the heap. */
  public void fetchSpilledResults() {
    long remainingBytes = Runtime.getRuntime().maxMemory() / 3;
    List<TaskRecord> tasks = new ArrayList<>(streamUnfetched(/* finishedOnly= */ false).toList());
    if (!session.core.isNamed()) {
      tasks.addAll(
          monitor.callLocked(
              () ->
                  session.table.listTasks(
                      task -> task.isDone() && !task.isRead() && task.getResult().spilled)));
    }
    try {
      for (TaskRecord task : tasks) {
        long byteCount = task.getResult().byteCount;
        if (byteCount <= remainingBytes
            && monitor.callLocked(() -> session.core.getLeaseSettings() != null)) {
          remainingBytes -= byteCount;
          decoder.fetchValue(task);
        }
      }
    } catch (PumphouseException e) {
      LOG.warn("Closing with some large results not fetched: {}", e.getMessage());
    }
  }
}
