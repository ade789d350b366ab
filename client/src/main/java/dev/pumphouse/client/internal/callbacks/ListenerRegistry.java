package dev.pumphouse.client.internal.callbacks;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.client.ConnectionState;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.tasks.TaskController;
import dev.pumphouse.common.protocol.LogMarkers;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.Progress;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A session's listeners, and the events that are queued in the pump for them. Progress is merged
 * and log lines are dropped when the pump falls behind. The methods that post events run under the
 * session's lock.
 */
public final class ListenerRegistry {
  private static final long MAX_QUEUED_BYTES = 16 << 20;
  private static final int EVENT_OVERHEAD_BYTES = 160;
  private static final int MAX_QUEUED_STATES = 100;

  public final ListenerList<BiConsumer<TaskRecord, Progress>> progressListeners =
      new ListenerList<>();
  public final ListenerList<BiConsumer<TaskRecord, LogLine>> logListeners = new ListenerList<>();
  public final ListenerList<BiConsumer<TaskRecord, TaskState>> completionListeners =
      new ListenerList<>();
  public final ListenerList<BiConsumer<TaskRecord, TaskError>> failureListeners =
      new ListenerList<>();

  public final ListenerList<Consumer<ConnectionState>> connectionListeners = new ListenerList<>();

  private final TaskController controller;
  private final AtomicLong queuedBytes = new AtomicLong();
  private final AtomicInteger undispatchedOutcomeCount = new AtomicInteger();
  private final Map<TaskRecord, QueuedEvents> queuedEventsByTask = new HashMap<>();
  private long droppedLineCount;
  private final Queue<ConnectionState> queuedStates = new ArrayDeque<>();
  private volatile ConnectionState connectionState = ConnectionState.CONNECTED;

  /** One live task's queued progress and dropped log lines. */
  private static final class QueuedEvents {
    /** The last queued progress, which holds null once the pump has taken it. */
    AtomicReference<@Nullable Progress> lastProgress = new AtomicReference<>();

    boolean progressIsLast;
    long droppedLineCount;
  }

  public ListenerRegistry(TaskController controller) {
    this.controller = controller;
  }

  public ConnectionState getConnectionState() {
    return connectionState;
  }

  /** Has no effect unless the state changes. A full queue drops its oldest state. */
  public void postConnectionState(ConnectionState state) {
    if (state == connectionState || connectionState == ConnectionState.CLOSED) {
      return;
    }
    connectionState = state;
    if (!connectionListeners.isEmpty()) {
      queuedStates.add(state);
      if (queuedStates.size() > MAX_QUEUED_STATES) {
        queuedStates.poll();
      } else {
        controller.monitor().pump.postCallback(this::notifyConnectionState);
      }
    }
  }

  private void notifyConnectionState() {
    ConnectionState state = controller.monitor().callLocked(queuedStates::remove);
    connectionListeners.notifyEach(listener -> listener.accept(state));
  }

  public void postProgress(TaskRecord task, Progress latest) {
    if (progressListeners.isEmpty()) {
      return;
    }
    QueuedEvents events = getQueuedEvents(task);
    Progress queued = events.lastProgress.get();
    if (queued != null
        && (events.progressIsLast || isFull())
        && events.lastProgress.compareAndSet(queued, latest)) {
      return;
    }
    AtomicReference<@Nullable Progress> event = new AtomicReference<>(latest);
    events.lastProgress = event;
    events.progressIsLast = true;
    postEvent(
        latest.getSerializedSize(),
        () -> {
          Progress current = requireNonNull(event.getAndSet(null));
          progressListeners.notifyEach(listener -> listener.accept(task, current));
        });
  }

  public void postLog(TaskRecord task, LogLine line) {
    droppedLineCount += line.getDropped();
    if (logListeners.isEmpty()) {
      return;
    }
    QueuedEvents events = getQueuedEvents(task);
    if (isFull()) {
      droppedLineCount += line.getDropped() == 0 ? 1 : 0;
      events.droppedLineCount += Math.max(1, line.getDropped());
      return;
    }
    postDroppedMarker(task, events);
    events.progressIsLast = false;
    postLine(task, line);
  }

  public void postOutcome(TaskRecord task) {
    QueuedEvents events = queuedEventsByTask.isEmpty() ? null : queuedEventsByTask.remove(task);
    if (events != null) {
      postDroppedMarker(task, events);
    }
    if (completionListeners.isEmpty()
        && (failureListeners.isEmpty() || task.getState() == TaskState.COMPLETED)) {
      return;
    }
    undispatchedOutcomeCount.incrementAndGet();
    controller
        .monitor()
        .pump
        .postCallback(
            () -> {
              undispatchedOutcomeCount.decrementAndGet();
              Optional<TaskError> error = controller.decoder().findError(task);
              if (!completionListeners.isEmpty()
                  || (error.isPresent() && !failureListeners.isEmpty())) {
                controller.reader().readThroughListeners(task, () -> notifyEnded(task, error));
              }
            });
  }

  /** Returns whether no listener threw. */
  private boolean notifyEnded(TaskRecord task, Optional<TaskError> error) {
    boolean succeeded =
        error.isEmpty()
            || failureListeners.notifyEach(listener -> listener.accept(task, error.get()));
    return completionListeners.notifyEach(
            listener -> listener.accept(task, controller.decoder().resolveState(task)))
        && succeeded;
  }

  /** Requires the lock. */
  public long getDroppedLineCount() {
    return droppedLineCount;
  }

  /** Outcomes cannot be dropped, so the queued ones block submits as unread results do. */
  public int getUndispatchedOutcomeCount() {
    return undispatchedOutcomeCount.get();
  }

  private void postDroppedMarker(TaskRecord task, QueuedEvents events) {
    if (events.droppedLineCount > 0) {
      postLine(task, LogMarkers.createDroppedMarker(events.droppedLineCount));
      events.droppedLineCount = 0;
    }
  }

  private void postLine(TaskRecord task, LogLine line) {
    postEvent(
        line.getSerializedSize(),
        () -> logListeners.notifyEach(listener -> listener.accept(task, line)));
  }

  private void postEvent(int bytes, Runnable event) {
    long estimatedBytes = (long) bytes + EVENT_OVERHEAD_BYTES;
    queuedBytes.addAndGet(estimatedBytes);
    controller
        .monitor()
        .pump
        .postCallback(
            () -> {
              queuedBytes.addAndGet(-estimatedBytes);
              event.run();
            });
  }

  private boolean isFull() {
    return queuedBytes.get() > MAX_QUEUED_BYTES;
  }

  private QueuedEvents getQueuedEvents(TaskRecord task) {
    return queuedEventsByTask.computeIfAbsent(task, unused -> new QueuedEvents());
  }
}
