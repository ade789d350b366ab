package dev.pumphouse.client.core.batch;

import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.tasks.ProtoConversions;
import dev.pumphouse.proto.BatchCheckpointEntry;
import dev.pumphouse.proto.Failure;
import org.jspecify.annotations.Nullable;

/**
 * What earlier runs of a named batch did with one input.
 *
 * @param state QUEUED while the input's task is live or its outcome is unacknowledged
 */
public record CheckpointEntry(TaskState state, long taskNumber, @Nullable Failure failure) {
  /** {@code stored} is null if the checkpoint has only the input's state. */
  static CheckpointEntry of(int stateNumber, @Nullable BatchCheckpointEntry stored) {
    return new CheckpointEntry(
        ProtoConversions.toTaskState(stateNumber),
        stored == null ? 0 : stored.getTask(),
        stored != null && stored.hasFailure() ? stored.getFailure() : null);
  }
}
