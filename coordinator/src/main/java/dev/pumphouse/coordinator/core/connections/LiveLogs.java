package dev.pumphouse.coordinator.core.connections;

import dev.pumphouse.coordinator.core.state.MemoryUsage;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.LogTail;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps the logs of live tasks within {@code maxBytes} in all, by truncating the largest. */
public final class LiveLogs {
  private final MemoryUsage memory;
  private final long maxBytes;
  private final Set<TaskLog> nonEmptyLogs = new HashSet<>();

  public LiveLogs(MemoryUsage memory, long maxBytes) {
    this.memory = memory;
    this.maxBytes = maxBytes;
  }

  public void appendLine(Task task, LogLine line) {
    TaskActivity activity = TaskActivity.of(task);
    if (activity.log == null) {
      activity.log = new TaskLog();
    }
    TaskLog log = activity.log;
    memory.liveLogBytes -= log.getEstimatedBytes();
    log.addLine(line);
    memory.liveLogBytes += log.getEstimatedBytes();
    nonEmptyLogs.add(log);
    if (memory.liveLogBytes > maxBytes) {
      truncateLogs();
    }
  }

  /** Frees at least a quarter of the limit, which amortizes the visit to every log. */
  private void truncateLogs() {
    long maxLogBytes = maxBytes / 4 * 3 / nonEmptyLogs.size();
    nonEmptyLogs.forEach(log -> log.truncateTo(maxLogBytes));
    nonEmptyLogs.removeIf(log -> log.getEstimatedBytes() == 0);
    memory.liveLogBytes = nonEmptyLogs.stream().mapToLong(TaskLog::getEstimatedBytes).sum();
  }

  /** Removes and returns the log of a task that is ending. Returns null if it logged nothing. */
  public @Nullable LogTail takeLog(TaskActivity activity) {
    TaskLog log = activity.log;
    if (log == null) {
      return null;
    }
    activity.log = null;
    nonEmptyLogs.remove(log);
    memory.liveLogBytes -= log.getEstimatedBytes();
    return log.getTail(0);
  }
}
