package dev.pumphouse.client.core.tasks;

import dev.pumphouse.client.Stats;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.proto.Counts;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The client's tasks: live ones, unread ones, and the last few that were read. The table also holds
 * the completion channel. Guarded by the session's lock.
 */
public final class TaskTable {

  private final SessionLimits limits;
  private final Map<Long, TaskRecord> tasks = new HashMap<>();
  private final long[] countsByState = new long[TaskState.values().length];
  private final Counts.Builder lifetimeCounts = Counts.newBuilder();

  private final TaskQueue channel = new TaskQueue();
  private final TaskQueue retained = new TaskQueue();
  private long retainedBytes;

  private long unreadCount;
  private long droppedCount;

  public TaskTable(SessionLimits limits) {
    this.limits = limits;
  }

  public @Nullable TaskRecord findTask(long number) {
    return tasks.get(number);
  }

  /** Returns the task's record, and first creates one for an earlier client's task. */
  public TaskRecord getOrAdoptTask(long number) {
    TaskRecord task = tasks.get(number);
    if (task == null) {
      task = new TaskRecord(number, "task", 0, /* discardsResult= */ false, null);
      addTask(task);
    }
    return task;
  }

  /** Returns the tasks that match {@code filter}, oldest first. */
  public List<TaskRecord> listTasks(Predicate<TaskRecord> filter) {
    return tasks.values().stream()
        .filter(filter)
        .sorted(
            Comparator.comparingLong((TaskRecord task) -> task.submitSequence)
                .thenComparingLong(task -> task.number))
        .toList();
  }

  public void addTask(TaskRecord task) {
    tasks.put(task.number, task);
    adjustCount(task.getState(), 1);
  }

  public long getLiveCount() {
    return getCount(TaskState.QUEUED) + getCount(TaskState.RUNNING);
  }

  public long getUnreadCount() {
    return unreadCount;
  }

  public void markStarted(TaskRecord task, int attempt) {
    task.attempt = attempt;
    changeState(task, TaskState.RUNNING);
  }

  public void markRetrying(TaskRecord task) {
    task.countRetry();
    markQueued(task);
  }

  public void markQueued(TaskRecord task) {
    changeState(task, TaskState.QUEUED);
  }

  public void markEnded(TaskRecord task, TaskState state, TaskResult result) {
    task.result = result;
    changeState(task, state);
    unreadCount++;
  }

  private void changeState(TaskRecord task, TaskState state) {
    adjustCount(task.getState(), -1);
    adjustCount(state, 1);
    task.transitionTo(state);
  }

  /** Moves a completed task, whose result cannot be decoded, to the failures in every count. */
  public void reclassifyAsFailed(TaskRecord task) {
    if (task.equals(tasks.get(task.number))) {
      adjustCount(TaskState.COMPLETED, -1);
      adjustCount(TaskState.FAILED, 1);
    }
    task.transitionTo(TaskState.FAILED);
    lifetimeCounts.setCompleted(lifetimeCounts.getCompleted() - 1);
    countFinished(TaskState.FAILED);
  }

  public void setLifetimeCounts(Counts counts) {
    lifetimeCounts.clear().mergeFrom(counts);
  }

  public void countFinished(TaskState state) {
    switch (state) {
      case COMPLETED -> lifetimeCounts.setCompleted(lifetimeCounts.getCompleted() + 1);
      case FAILED -> lifetimeCounts.setFailed(lifetimeCounts.getFailed() + 1);
      case CANCELLED -> lifetimeCounts.setCancelled(lifetimeCounts.getCancelled() + 1);
      case KILLED -> lifetimeCounts.setKilled(lifetimeCounts.getKilled() + 1);
      case TIMED_OUT -> lifetimeCounts.setTimedOut(lifetimeCounts.getTimedOut() + 1);
      case LOST -> lifetimeCounts.setLost(lifetimeCounts.getLost() + 1);
      case QUEUED, RUNNING -> throw new IllegalArgumentException(state + " is not final");
    }
  }

  public void addToChannel(TaskRecord task) {
    channel.add(task);
    if (channel.size() > limits.channelCapacity()) {
      channel.remove(channel.getFirst());
      droppedCount++;
    }
  }

  /** Lists the completion channel. Reading a task removes it from the channel. */
  public List<TaskRecord> listChannel() {
    return channel.toList();
  }

  public void markRead(TaskRecord task) {
    task.read = true;
    unreadCount--;
    retained.add(task);
    retainedBytes += task.getResult().byteCount;
    while (retained.size() > limits.maxRetainedTasks()
        || retainedBytes > limits.maxRetainedBytes()) {
      removeIfRead(retained.getFirst());
    }
  }

  /** Has no effect on a task that is unread or has been purged. */
  public void removeIfRead(TaskRecord task) {
    if (task.queue == retained) {
      retained.remove(task);
      tasks.remove(task.number);
      adjustCount(task.getState(), -1);
      retainedBytes -= task.getResult().byteCount;
    }
  }

  /** {@code sessionLiveCount} also counts the tasks of earlier clients that this table lacks. */
  public Stats toStats(long sessionLiveCount, long logLinesDropped, int slotCount) {
    long runningCount = getCount(TaskState.RUNNING);
    return new Stats(
        lifetimeCounts.getCompleted(),
        lifetimeCounts.getFailed(),
        lifetimeCounts.getCancelled(),
        lifetimeCounts.getKilled(),
        lifetimeCounts.getTimedOut(),
        lifetimeCounts.getLost(),
        Math.max(getLiveCount(), sessionLiveCount) - runningCount,
        runningCount,
        getCount(TaskState.COMPLETED),
        getCount(TaskState.FAILED),
        getCount(TaskState.CANCELLED),
        getCount(TaskState.KILLED),
        getCount(TaskState.TIMED_OUT),
        getCount(TaskState.LOST),
        unreadCount,
        droppedCount,
        logLinesDropped,
        slotCount);
  }

  @SuppressWarnings("EnumOrdinal") // An EnumMap would box every count.
  private long getCount(TaskState state) {
    return countsByState[state.ordinal()];
  }

  @SuppressWarnings("EnumOrdinal")
  private void adjustCount(TaskState state, int delta) {
    countsByState[state.ordinal()] += delta;
  }
}
