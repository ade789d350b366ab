package dev.pumphouse.coordinator.core.connections;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.coordinator.core.state.MemoryUsage;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.proto.Progress;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Keeps the tasks' progress messages within {@code maxBytes} in all. It evicts those of ended tasks
 * first, and among equals the oldest. A task keeps its percentage.
 */
public final class ProgressMessages {
  private static final long OVERHEAD_BYTES = 200;
  private static final String EVICTED_MESSAGE = "[message no longer kept]";

  private final MemoryUsage memory;
  private final long maxBytes;
  private final Map<TaskActivity, Long> liveByteCounts = new LinkedHashMap<>();

  /** An entry is counted until it is evicted, even after its task has left the history. */
  private final Map<TaskActivity, Long> endedByteCounts = new LinkedHashMap<>();

  public ProgressMessages(MemoryUsage memory, long maxBytes) {
    this.memory = memory;
    this.maxBytes = maxBytes;
  }

  /** Counts the progress that {@code task} has just reported, in place of its earlier progress. */
  public void countProgress(Task task) {
    TaskActivity activity = TaskActivity.of(task);
    Long earlierBytes = liveByteCounts.remove(activity);
    long bytes = OVERHEAD_BYTES + 2L * requireNonNull(activity.progress).getMessage().length();
    liveByteCounts.put(activity, bytes);
    memory.progressBytes += bytes - (earlierBytes == null ? 0 : earlierBytes);
    while (memory.progressBytes > maxBytes) {
      evictOldest(endedByteCounts.isEmpty() ? liveByteCounts : endedByteCounts);
    }
  }

  public void onTaskEnded(TaskActivity activity) {
    Long bytes = liveByteCounts.remove(activity);
    if (bytes != null) {
      endedByteCounts.put(activity, bytes);
    }
  }

  private void evictOldest(Map<TaskActivity, Long> byteCounts) {
    TaskActivity activity = byteCounts.keySet().iterator().next();
    memory.progressBytes -= requireNonNull(byteCounts.remove(activity));
    Progress progress = activity.progress;
    if (progress != null && !progress.getMessage().isEmpty()) {
      activity.progress = progress.toBuilder().setMessage(EVICTED_MESSAGE).build();
    }
  }
}
