package dev.pumphouse.agent.pipe;

import static dev.pumphouse.worker.output.StandardStreams.PROCESS_OUTPUT_SUFFIX;
import static dev.pumphouse.worker.output.StandardStreams.STDERR_SUFFIX;
import static dev.pumphouse.worker.output.StandardStreams.STDOUT_SUFFIX;

import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.AttemptReporter;
import dev.pumphouse.task.LogLevel;
import dev.pumphouse.worker.output.LineSplitter;
import dev.pumphouse.worker.output.UnsentOutput;
import dev.pumphouse.worker.pipe.Frame;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Output that only goes to tasks' logs. {@code System.out} and {@code System.err} arrive in frames,
 * and descriptors 1 and 2 share a file. Unlike a pipe, a file can be read to its end before a
 * result is reported, and a child that keeps it open blocks nothing.
 */
final class LoggedOutput extends RedirectedOutput {
  private static final int MAX_READ_BYTES = 1 << 20;
  private static final int TYPICAL_LINE_BYTES = 100;

  /**
   * Bytes that have been read from the file, and not yet forwarded.
   *
   * @param truncationCount how often the file had been truncated. A later truncation invalidates
   *     {@code startOffset}
   * @param skippedBytes how many bytes next to these were dropped unread
   */
  private record Segment(
      int truncationCount, long startOffset, ByteBuffer bytes, long skippedBytes) {}

  private final Path pathPrefix;

  /** The worker must append, so that truncating the file moves its writes to the start. */
  private final RandomAccessFile file;

  private final LogWriter stdout = new LogWriter(LogLevel.STDOUT);
  private final LogWriter stderr = new LogWriter(LogLevel.STDERR);
  private final LogWriter processLines = new LogWriter(LogLevel.STDERR);

  private final Queue<Segment> segments = new ConcurrentLinkedQueue<>();
  private long position;
  private volatile int truncationCount;

  LoggedOutput(AttemptReporter reporter, Path pathPrefix) throws IOException {
    super(
        reporter,
        Path.of(pathPrefix + PROCESS_OUTPUT_SUFFIX),
        Path.of(pathPrefix + PROCESS_OUTPUT_SUFFIX));
    this.pathPrefix = pathPrefix;
    file = openFile(stdoutPath);
  }

  @Override
  public boolean pollOutput(@Nullable AssignedAttempt attempt) {
    boolean hadOutput = !segments.isEmpty();
    forwardSegments(attempt, Long.MAX_VALUE);
    readRequested = true;
    return hadOutput;
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // Both ends are the same jar.
  public void receiveFrame(@Nullable AssignedAttempt attempt, Frame frame) {
    target = attempt;
    (frame.getNumber(0) == LogLevel.STDERR.ordinal() ? stderr : stdout)
        .receiveBytes(frame.getPart(0));
  }

  @Override
  public void finishOutput(@Nullable AssignedAttempt attempt, long endOffset) {
    forwardSegments(attempt, endOffset);
    stdout.finish();
    stderr.finish();
    processLines.finish();
  }

  @Override
  public void finishAfterExit(@Nullable AssignedAttempt attempt) {
    target = attempt;
    stdout.receiveBytes(stdout.recoveredBytes);
    stderr.receiveBytes(stderr.recoveredBytes);
    finishOutput(attempt, Long.MAX_VALUE);
  }

  private void forwardSegments(@Nullable AssignedAttempt attempt, long endOffset) {
    target = attempt;
    for (Segment segment = segments.peek(); segment != null; segment = segments.peek()) {
      ByteBuffer bytes = segment.bytes();
      int start = bytes.position();
      int end =
          segment.truncationCount() == truncationCount
              ? (int) Math.max(start, Math.min(bytes.limit(), endOffset - segment.startOffset()))
              : bytes.limit();
      byte[] forwarded = new byte[end - start];
      bytes.get(forwarded);
      appendToTail(forwarded, forwarded.length);
      processLines.write(forwarded, 0, forwarded.length);
      if (bytes.hasRemaining()) {
        return;
      }
      segments.remove();
      if (segment.skippedBytes() > 0 && attempt != null) {
        reporter.countDroppedLines(
            attempt, (segment.skippedBytes() + TYPICAL_LINE_BYTES - 1) / TYPICAL_LINE_BYTES);
      }
    }
  }

  @Override
  synchronized boolean readOutput(long endOffset) {
    if (endOffset == position || endOffset == 0) {
      return false;
    }
    try {
      long length = file.length();
      if (length < position) {
        recordTruncation(); // A child has reopened /dev/stdout.
      }
      long end = Math.min(length, endOffset);
      if (end <= position) {
        return false;
      }
      long start = Math.max(position, end - MAX_READ_BYTES);
      long skippedBytes = start - position;
      byte[] bytes = new byte[(int) (end - start)];
      file.seek(start);
      int count = Math.max(0, file.read(bytes));
      position = start + count;
      boolean truncate = position > 16L * MAX_READ_BYTES && end == length;
      if (truncate) {
        skippedBytes += Math.max(0, file.length() - position);
      }
      segments.add(
          new Segment(truncationCount, start, ByteBuffer.wrap(bytes, 0, count), skippedBytes));
      if (truncate) {
        file.setLength(0);
        recordTruncation();
      }
      return true;
    } catch (IOException closed) {
      return false;
    }
  }

  private synchronized void recordTruncation() {
    position = 0;
    truncationCount++;
  }

  @Override
  void readAfterExit() {
    super.readAfterExit();
    stdout.recoverUnsentBytes(STDOUT_SUFFIX);
    stderr.recoverUnsentBytes(STDERR_SUFFIX);
  }

  private final class LogWriter extends LineSplitter {
    private final LogLevel level;
    private long receivedBytes;
    private byte[] recoveredBytes = {};

    LogWriter(LogLevel level) {
      this.level = level;
    }

    void receiveBytes(byte[] bytes) {
      receivedBytes += bytes.length;
      write(bytes, 0, bytes.length);
    }

    void recoverUnsentBytes(String suffix) {
      recoveredBytes = UnsentOutput.recoverBytes(Path.of(pathPrefix + suffix), receivedBytes);
    }

    @Override
    protected void onLine(String text) {
      if (target != null) {
        reporter.reportLogLine(target, level.name(), text);
      }
    }
  }
}
