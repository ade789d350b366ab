package dev.pumphouse.client.core.batch;

import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.core.tasks.TaskRecord;
import org.jspecify.annotations.Nullable;

/** One input of a batch and its task. Guarded by the session's lock until it is taken. */
public final class BatchEntry<T extends @Nullable Object> {
  public final T input;
  public final long index;

  /** Null unless the batch resumes by key. */
  final KeyedCheckpoint.@Nullable InputKey key;

  public TaskRecord task;
  public boolean countedAsCompleted;

  /** Set while the task is an earlier run's, and the input runs again if that task has failed. */
  @Nullable EncodedTask rerunTask;

  /** Whether the earlier run's task had ended when this run reached the input. */
  boolean endedInEarlierRun;

  BatchEntry(T input, long index, KeyedCheckpoint.@Nullable InputKey key, TaskRecord task) {
    this.key = key;
    this.input = input;
    this.index = index;
    this.task = task;
  }
}
