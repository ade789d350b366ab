package dev.pumphouse.coordinator.core.tasks;

import dev.pumphouse.coordinator.core.connections.OwnerPresence;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.TaskOwner;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * Spreads an action on many tasks over many transactions, so that no commit is large and other
 * sessions are served meanwhile. A restart discards the sweeps.
 */
public final class TaskSweeper {
  private static final long MAX_TRANSACTION_BYTES = 8 << 20;

  /** A sweep waits for a congested client, unless that client has been silent for this long. */
  private static final long MAX_CLIENT_SILENCE_MILLIS = 5000;

  /** The action returns the bytes that it writes to the store, or deletes from the store. */
  private record Sweep(
      TaskOwner owner,
      ArrayDeque<Task> tasks,
      ToLongFunction<Task> action,
      boolean waitsForClient) {}

  private final CoreClock clock;
  private final CoordinatorLimits limits;
  private final Map<Object, Sweep> sweeps = new LinkedHashMap<>();

  public TaskSweeper(CoreClock clock, CoordinatorLimits limits) {
    this.clock = clock;
    this.limits = limits;
  }

  /**
   * Starts to apply {@code action} to the tasks of {@code owner} that match {@code filter}, in
   * submission order. A task that no longer matches is skipped. Does nothing while a sweep with an
   * equal {@code key} is unfinished.
   */
  void startSweep(
      Object key, TaskOwner owner, Predicate<Task> filter, ToLongFunction<Task> action) {
    sweeps.computeIfAbsent(
        key,
        unused ->
            new Sweep(
                owner,
                listTasks(owner, filter),
                task -> filter.test(task) ? action.applyAsLong(task) : 0,
                /* waitsForClient= */ true));
  }

  /**
   * Starts to apply {@code stop} to the tasks of {@code owner} that are assigned now, even if they
   * are requeued meanwhile. They hold slots, so this sweep does not wait for a congested client.
   */
  void startStopSweep(TaskOwner owner, Consumer<Task> stop) {
    ArrayDeque<Task> assignedTasks = listTasks(owner, task -> task.slot != null);
    if (!assignedTasks.isEmpty()) {
      sweeps.put(
          new Object(),
          new Sweep(
              owner,
              assignedTasks,
              task -> {
                stop.accept(task);
                return 0;
              },
              /* waitsForClient= */ false));
    }
  }

  private static ArrayDeque<Task> listTasks(TaskOwner owner, Predicate<Task> filter) {
    return owner
        .streamTasks()
        .filter(filter)
        .sorted(Task.BY_ORDER)
        .collect(Collectors.toCollection(ArrayDeque::new));
  }

  /** Gives each sweep an equal share of this transaction. */
  public void advanceSweeps() {
    if (sweeps.isEmpty()) {
      return;
    }
    int maxCount = Math.max(1, limits.getMaxBulkTaskCount() / sweeps.size());
    long maxBytes = MAX_TRANSACTION_BYTES / sweeps.size();
    for (Sweep sweep : sweeps.values().stream().filter(this::mayAdvance).toList()) {
      long bytes = 0;
      for (int count = 0;
          count < maxCount && bytes <= maxBytes && !sweep.tasks().isEmpty();
          count++) {
        bytes += sweep.action().applyAsLong(sweep.tasks().remove());
      }
    }
    sweeps.values().removeIf(sweep -> sweep.tasks().isEmpty());
  }

  /** Whether the next transaction must begin at once. */
  public boolean hasDueWork() {
    return !sweeps.isEmpty() && sweeps.values().stream().anyMatch(this::mayAdvance);
  }

  private boolean mayAdvance(Sweep sweep) {
    OwnerPresence presence = OwnerPresence.of(sweep.owner());
    return !sweep.waitsForClient()
        || presence.client == null
        || !presence.client.sink.isCongested()
        || clock.getMonotonicMillis() - presence.lastReceivedAtMillis > MAX_CLIENT_SILENCE_MILLIS;
  }
}
