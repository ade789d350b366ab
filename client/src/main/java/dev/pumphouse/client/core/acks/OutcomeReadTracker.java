package dev.pumphouse.client.core.acks;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.ClientCore;
import dev.pumphouse.client.core.tasks.OutcomeFuture;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskTable;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Failure;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Records each way of reading an outcome, and decides when the application has finished with the
 * outcome. Only a named session can deliver an outcome again, so an anonymous one tracks no scopes.
 */
public final class OutcomeReadTracker {
  public final RepeatedOutcomeFilter repeats;

  private final ClientCore core;
  private final TaskTable table;
  private final OutcomeAckTracker acks;
  private final boolean explicit;

  /** Passed to a listener; with explicit acknowledgement, to the application in any way. */
  private final AckScope delivered;

  /**
   * Read, but not known to have reached the application: in a future, in a polled list, or passed
   * to a listener that threw. {@link #acknowledgeDelivered} skips these outcomes.
   */
  private final AckScope undelivered;

  private final Map<Long, OutcomeFuture> unclaimedFutures = new LinkedHashMap<>();
  private PolledTasks<?> lastPoll = new PolledTasks<>(List.of(), List.of());
  private long submitCount;

  public OutcomeReadTracker(
      ClientCore core, TaskTable table, OutcomeAckTracker acks, boolean explicit) {
    this.core = core;
    this.table = table;
    this.acks = acks;
    this.repeats = new RepeatedOutcomeFilter(core, table, acks);
    this.explicit = explicit;
    this.delivered = new AckScope(explicit);
    this.undelivered = new AckScope(explicit);
  }

  /** Whether the session uses explicit acknowledgement. */
  public boolean isExplicit() {
    return explicit;
  }

  /** A null {@code scope} also acknowledges the outcome. Has no effect on a task that was read. */
  public void markRead(TaskRecord task, @Nullable AckScope scope) {
    if (!task.isRead()) {
      acks.trackRead(task, scope);
      table.markRead(task);
    }
  }

  /** Reads and acknowledges an outcome that has no further reader. */
  public void discardOutcome(TaskRecord task) {
    markRead(task, null);
  }

  /**
   * Reads the outcome through its handle. If listeners are still running for the outcome on another
   * thread, their return no longer acknowledges it.
   *
   * @param inCallback whether the calling thread is inside a listener or handler
   */
  public void readOnThread(TaskRecord task, ThreadReads thread, boolean inCallback) {
    if (!task.isRead()) {
      markRead(task, beginThreadRead(thread));
    } else if (!inCallback && delivered.taskNumbers.contains(task.number)) {
      acks.moveToScope(task.number, beginThreadRead(thread));
    }
  }

  /** Makes the outcomes in {@code batchScope} follow the rule of those that a thread awaited. */
  public void readBatchOnThread(AckScope batchScope, ThreadReads thread) {
    if (!batchScope.isExplicit()) {
      var unused = beginThreadRead(thread);
      thread.batchScopes.add(batchScope);
    }
  }

  private AckScope beginThreadRead(ThreadReads thread) {
    if (explicit) {
      return delivered;
    }
    acknowledgeEarlierReads(thread);
    thread.submitCountAtLastRead = submitCount;
    return thread.scope;
  }

  /**
   * A thread that asks for more outcomes after a new submit has finished with its earlier ones.
   * Without a submit in between, the thread may be collecting several results to use at once.
   */
  public void acknowledgeEarlierReads(ThreadReads thread) {
    if (thread.submitCountAtLastRead != submitCount) {
      acknowledgeThreadReads(thread);
    }
  }

  private void acknowledgeThreadReads(ThreadReads thread) {
    acks.acknowledgeScope(thread.scope);
    thread.batchScopes.forEach(acks::acknowledgeScope);
    thread.batchScopes.clear();
  }

  /** Also checks the two oldest unclaimed futures, since their stages make no further call. */
  public void recordSubmit() {
    if (!core.isNamed() || explicit) {
      return;
    }
    submitCount++;
    for (int remaining = Math.min(2, unclaimedFutures.size()); remaining > 0; remaining--) {
      long number = unclaimedFutures.keySet().iterator().next();
      OutcomeFuture future = requireNonNull(unclaimedFutures.remove(number));
      if (!acknowledgeIfConsumed(number, future)) {
        unclaimedFutures.put(number, future);
      }
    }
  }

  private boolean acknowledgeIfConsumed(long number, OutcomeFuture future) {
    boolean consumed = future.isConsumedByStages();
    if (consumed) {
      acks.acknowledgeIfInScope(number, undelivered);
    }
    return consumed;
  }

  public void readIntoFuture(TaskRecord task) {
    if (core.isNamed() && !task.isRead()) {
      unclaimedFutures.put(task.number, requireNonNull(task.future));
    }
    markRead(task, undelivered);
  }

  /** Records that {@code thread} has taken the outcome out of the task's future. */
  public void claimFuture(TaskRecord task, ThreadReads thread) {
    if (unclaimedFutures.remove(task.number) != null) {
      acks.moveToScope(task.number, beginThreadRead(thread));
    }
  }

  /**
   * Reads the outcome for the listeners, unless it has another reader. Returns whether {@link
   * #endListenerRead} must follow.
   */
  public boolean beginListenerRead(TaskRecord task) {
    boolean hasOtherReader =
        task.isRead()
            || task.inBatch
            || (core.isNamed() && (task.future != null || task.isAwaited()));
    if (!hasOtherReader) {
      markRead(task, delivered);
    }
    return core.isNamed() && !hasOtherReader;
  }

  /** {@code succeeded} is true if no listener threw. */
  public void endListenerRead(TaskRecord task, boolean succeeded) {
    if (!succeeded) {
      acks.moveToScope(task.number, undelivered);
    } else if (!explicit && !task.isAwaited()) {
      acks.acknowledgeIfInScope(task.number, delivered);
    }
  }

  /** Reads the tasks in the completion channel, and returns their handles. */
  public <H> List<H> pollCompleted(ThreadReads thread, Function<TaskRecord, H> toHandle) {
    finishLastPoll();
    acknowledgeThreadReads(thread);
    List<TaskRecord> tasks = table.listChannel();
    List<H> handles = new ArrayList<>(tasks.size());
    for (TaskRecord task : tasks) {
      markRead(task, undelivered);
      handles.add(toHandle.apply(task));
    }
    if (!core.isNamed()) {
      return handles;
    }
    PolledTasks<H> polled = new PolledTasks<>(tasks, handles);
    lastPoll = polled;
    return polled;
  }

  private void finishLastPoll() {
    for (TaskRecord task : lastPoll.listFinished()) {
      if (explicit) {
        acks.moveToScope(task.number, delivered);
      } else {
        acks.acknowledgeIfInScope(task.number, undelivered);
      }
    }
  }

  public void acknowledgeOutcome(TaskRecord task) {
    markRead(task, null);
    unclaimedFutures.remove(task.number);
    acks.acknowledgeOutcome(task.number);
  }

  /** Acknowledges every outcome that has reached the application. */
  public void acknowledgeDelivered() {
    lastPoll.listDelivered().forEach(task -> acks.acknowledgeIfInScope(task.number, undelivered));
    unclaimedFutures
        .entrySet()
        .removeIf(entry -> acknowledgeIfConsumed(entry.getKey(), entry.getValue()));
    acks.acknowledgeScopes(scope -> !scope.equals(undelivered));
  }

  /**
   * Returns the record for a named batch's unacknowledged input. If an earlier run in this client
   * has read the outcome, the coordinator sends the outcome again, to a new record. So it does
   * after a restore, when the record of an ended task may describe a task that is live again.
   */
  public TaskRecord adoptUnacknowledged(long number) {
    boolean wasRead = acks.untrackOutcome(number);
    boolean expected = repeats.releaseExpected(number);
    boolean needsRedelivery = repeats.releaseWithheld(number) || (wasRead && !expected);
    TaskRecord earlier = table.findTask(number);
    if (earlier != null && earlier.isDone() && (expected || needsRedelivery)) {
      if (!earlier.isRead()) {
        table.markRead(earlier);
      }
      table.removeIfRead(earlier);
    }
    if (needsRedelivery) {
      core.sendMessage(ClientMessage.newBuilder().setRedeliver(number));
    }
    return table.getOrAdoptTask(number);
  }

  /** Records that the task completed, but that its result is unusable in this client. */
  public void recordDecodingFailure(TaskRecord task, Failure failure) {
    if (task.getState() == TaskState.COMPLETED) {
      table.reclassifyAsFailed(task);
      acks.markUndecodable(task, failure);
    }
  }

  public void forgetTask(TaskRecord task) {
    markRead(task, null);
    table.removeIfRead(task);
    // A purged task must not forget a newer task that has the same idempotency key.
    if (table.findTask(task.number) == null) {
      unclaimedFutures.remove(task.number);
      acks.forgetTask(task.number);
    }
  }

  /** An exception may be closing the session, so only a loop that ran to its end counts. */
  public void close() {
    if (lastPoll.isIteratedToEnd()) {
      finishLastPoll();
    }
    acks.close();
  }
}
