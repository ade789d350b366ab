package dev.pumphouse.coordinator.core.connections;

import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.LogTail;
import java.util.ArrayDeque;
import java.util.stream.Collectors;

/** The last lines of a task's log, up to {@link #MAX_BYTES}. */
public final class TaskLog {
  private static final int MAX_BYTES = 64 << 10;
  private static final int LINE_OVERHEAD_BYTES = 100;

  private ArrayDeque<LogLine> lines = new ArrayDeque<>();
  private int estimatedBytes;
  private long totalLineCount;

  TaskLog() {}

  static TaskLog of(LogTail tail) {
    TaskLog log = new TaskLog();
    tail.getLinesList().forEach(log::addLine);
    log.totalLineCount = tail.getEnd();
    return log;
  }

  void addLine(LogLine line) {
    lines.add(line);
    totalLineCount++;
    estimatedBytes += line.getSerializedSize() + LINE_OVERHEAD_BYTES;
    while (estimatedBytes > MAX_BYTES && lines.size() > 1) {
      removeOldestLine();
    }
  }

  private void removeOldestLine() {
    estimatedBytes -= lines.remove().getSerializedSize() + LINE_OVERHEAD_BYTES;
  }

  /** Drops the oldest lines, until the log has at most {@code maxBytes}. */
  void truncateTo(long maxBytes) {
    while (estimatedBytes > maxBytes) {
      removeOldestLine();
    }
    lines = new ArrayDeque<>(lines); // A deque never shrinks its array.
  }

  int getEstimatedBytes() {
    return estimatedBytes;
  }

  /** Returns the retained lines whose index is at least {@code fromIndex}. */
  public LogTail getTail(long fromIndex) {
    long skippedCount = Math.max(0, fromIndex - (totalLineCount - lines.size()));
    return LogTail.newBuilder()
        .addAllLines(lines.stream().skip(skippedCount).toList())
        .setEnd(totalLineCount)
        .build();
  }

  public String getLastText(int maxChars) {
    String text = lines.stream().map(line -> line.getText() + "\n").collect(Collectors.joining());
    return text.substring(Math.max(0, text.length() - maxChars));
  }
}
