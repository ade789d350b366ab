package dev.pumphouse.client.core.acks;

import dev.pumphouse.client.core.ClientCore;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.OutcomeAck;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tells the coordinator when it may drop an outcome that has been read.
 *
 * <p>Two things can delay the acknowledgement. In a named session the outcome stays in a {@link
 * AckScope} until the application has finished with it. And a value that only the coordinator has
 * must first be fetched, unless its handle has been garbage-collected.
 */
public final class OutcomeAckTracker {
  /**
   * Unacknowledged results use the coordinator's memory, so this many bytes get their own frame.
   */
  private static final int URGENT_BYTES = 4 << 20;

  private static final class UnfetchedValue extends WeakReference<TaskRecord> {
    final long number;

    UnfetchedValue(TaskRecord task, ReferenceQueue<TaskRecord> collected) {
      super(task, collected);
      this.number = task.number;
    }
  }

  private final ClientCore core;
  private final Map<Long, AckScope> scopesByTask = new LinkedHashMap<>();
  private final Map<Long, UnfetchedValue> unfetched = new LinkedHashMap<>();
  private final Map<Long, Failure> undecodable = new HashMap<>();
  private final ReferenceQueue<TaskRecord> collected = new ReferenceQueue<>();
  private long explicitCount;
  private long bytesRead;

  public OutcomeAckTracker(ClientCore core) {
    this.core = core;
  }

  /** With a null {@code scope}, the application has already finished with the outcome. */
  void trackRead(TaskRecord task, @Nullable AckScope scope) {
    boolean spilled = task.getResult().spilled;
    if (spilled) {
      unfetched.put(task.number, new UnfetchedValue(task, collected));
    }
    if (core.isNamed() && scope != null) {
      addToScope(task.number, scope);
    } else if (!spilled) {
      bytesRead += task.getResult().byteCount;
      sendAck(task.number, bytesRead >= URGENT_BYTES);
      bytesRead %= URGENT_BYTES;
    }
  }

  /** Has no effect on an outcome that has been acknowledged. */
  void moveToScope(long number, AckScope scope) {
    if (removeFromScope(number)) {
      addToScope(number, scope);
    }
  }

  private void addToScope(long number, AckScope scope) {
    scopesByTask.put(number, scope);
    scope.taskNumbers.add(number);
    explicitCount += scope.isExplicit() ? 1 : 0;
  }

  private boolean removeFromScope(long number) {
    AckScope scope = scopesByTask.remove(number);
    if (scope != null) {
      scope.taskNumbers.remove(number);
      explicitCount -= scope.isExplicit() ? 1 : 0;
    }
    return scope != null;
  }

  void acknowledgeOutcome(long number) {
    if (removeFromScope(number) && !unfetched.containsKey(number)) {
      sendAck(number, /* urgent= */ true);
    }
  }

  /** Has no effect if the outcome is no longer in {@code scope}. */
  public void acknowledgeIfInScope(long number, AckScope scope) {
    if (scope.taskNumbers.contains(number)) {
      acknowledgeOutcome(number);
    }
  }

  public void acknowledgeScope(AckScope scope) {
    List.copyOf(scope.taskNumbers).forEach(this::acknowledgeOutcome);
  }

  void acknowledgeScopes(Predicate<AckScope> filter) {
    scopesByTask.values().stream()
        .distinct()
        .filter(filter)
        .toList()
        .forEach(this::acknowledgeScope);
  }

  /**
   * Stops tracking an outcome that a new record takes over. Returns whether the outcome had been
   * read, and the application had not finished with it.
   */
  public boolean untrackOutcome(long number) {
    unfetched.remove(number);
    undecodable.remove(number);
    return removeFromScope(number);
  }

  /** Whether the outcome has been read, and the application has not finished with it. */
  public boolean isUnacknowledged(long number) {
    return scopesByTask.containsKey(number);
  }

  /**
   * Acknowledges an outcome that has arrived again, unless its first acknowledgement is still to
   * come.
   */
  public void repeatAcknowledgement(long number) {
    if (!scopesByTask.containsKey(number) && !unfetched.containsKey(number)) {
      sendAck(number, /* urgent= */ false);
    }
  }

  public long getUnacknowledgedCount() {
    return scopesByTask.size();
  }

  public long getExplicitCount() {
    return explicitCount;
  }

  /** The acknowledgement, unless it has been sent, will report the task as failed. */
  void markUndecodable(TaskRecord task, Failure failure) {
    if (!task.isRead()
        || scopesByTask.containsKey(task.number)
        || unfetched.containsKey(task.number)) {
      undecodable.put(task.number, failure);
    }
  }

  /** The task's spilled value has been fetched or is not needed, so it delays nothing more. */
  public void releaseSpilledValue(TaskRecord task) {
    UnfetchedValue entry = unfetched.get(task.number);
    if (entry != null && entry.refersTo(task)) {
      releaseValue(entry);
    }
  }

  /** Releases the values whose handles have been garbage-collected. */
  public void releaseCollectedValues() {
    for (Reference<?> entry = collected.poll(); entry != null; entry = collected.poll()) {
      releaseValue((UnfetchedValue) entry);
    }
  }

  private void releaseValue(UnfetchedValue entry) {
    if (unfetched.remove(entry.number, entry) && !scopesByTask.containsKey(entry.number)) {
      sendAck(entry.number, /* urgent= */ true);
    }
  }

  private void sendAck(long number, boolean urgent) {
    Failure failure = undecodable.isEmpty() ? null : undecodable.remove(number);
    if (failure == null) {
      core.acknowledgeOutcome(number, urgent);
    } else {
      core.sendMessage(
          ClientMessage.newBuilder()
              .setOutcomeAck(OutcomeAck.newBuilder().addTasks(number).setDecodingFailure(failure)));
    }
  }

  void forgetTask(long number) {
    unfetched.remove(number);
    acknowledgeOutcome(number);
    undecodable.remove(number);
    core.sendAcknowledgements();
    core.sendMessage(
        ClientMessage.newBuilder()
            .setOutcomeAck(OutcomeAck.newBuilder().addTasks(number).setForget(true)));
  }

  /**
   * Lists the read tasks whose values have not been fetched. With {@code finishedOnly}, only those
   * whose acknowledgement waits for nothing else.
   */
  public List<Reference<TaskRecord>> listUnfetched(boolean finishedOnly) {
    List<Reference<TaskRecord>> tasks = new ArrayList<>();
    for (UnfetchedValue entry : List.copyOf(unfetched.values())) {
      if (entry.refersTo(null)) {
        releaseValue(entry);
      } else if (!finishedOnly || !scopesByTask.containsKey(entry.number)) {
        tasks.add(entry);
      }
    }
    return tasks;
  }

  /** Outcomes that are still in a scope stay unacknowledged, for the next client. */
  void close() {
    List.copyOf(unfetched.values()).forEach(this::releaseValue);
  }
}
