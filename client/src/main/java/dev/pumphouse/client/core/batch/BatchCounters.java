package dev.pumphouse.client.core.batch;

import dev.pumphouse.client.BatchCounts;
import dev.pumphouse.client.EarlierFailure;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.tasks.ProtoConversions;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Counts how a batch's inputs have ended, in this run and in earlier ones. */
final class BatchCounters<T extends @Nullable Object> {
  private static final int MAX_EARLIER_FAILURES = 10_000;

  private final List<EarlierFailure<T>> earlierFailures = new ArrayList<>();
  OptionalLong size;
  private long completedCount;
  private long failedCount;
  private long earlierFailedCount;
  private long cancelledCount;
  private long skippedCount;

  BatchCounters(OptionalLong size) {
    this.size = size;
  }

  void countEnded(TaskState state) {
    switch (state) {
      case COMPLETED -> completedCount++;
      case CANCELLED -> cancelledCount++;
      default -> failedCount++;
    }
  }

  /** An input that was counted as completed has an unusable result. */
  void uncountCompleted() {
    completedCount--;
  }

  void countSkipped(T input, long index, CheckpointEntry earlier) {
    skippedCount++;
    if (earlier.state() == TaskState.COMPLETED) {
      completedCount++;
    } else if (earlierFailedCount++ < MAX_EARLIER_FAILURES) {
      Failure failure =
          earlier.failure() != null
              ? earlier.failure()
              : TaskOutcomes.createFailure(Cause.CAUSE_EXCEPTION, "the reason was not kept");
      earlierFailures.add(
          new EarlierFailure<>(
              input, index, earlier.state(), ProtoConversions.toTaskError(failure)));
    }
  }

  long getFailedCountOfThisRun() {
    return failedCount;
  }

  List<EarlierFailure<T>> listEarlierFailures() {
    return List.copyOf(earlierFailures);
  }

  BatchCounts toCounts(long pendingCount) {
    return new BatchCounts(
        size,
        pendingCount,
        completedCount,
        failedCount + earlierFailedCount,
        cancelledCount,
        skippedCount);
  }
}
