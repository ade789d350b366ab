package dev.pumphouse.agent.pipe;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Closer;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.AttemptReporter;
import dev.pumphouse.agent.core.ports.WorkerOutput;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Output that the agent reads from the files to which a worker's descriptors are redirected. The
 * {@code read} methods fill a buffer, and must be called without the agent's lock, since the disk
 * may stall. The methods of {@link WorkerOutput} only forward that buffer.
 */
abstract class RedirectedOutput implements WorkerOutput, AutoCloseable {
  private static final int MAX_TAIL_BYTES = 4096;

  /** What HotSpot prints for -XX:+HeapDumpOnOutOfMemoryError: the path, and then its result. */
  private static final Pattern HEAP_DUMP_REPORT =
      Pattern.compile(
          "(?s)Dumping heap to (\\V+) \\.\\.\\.\\R.*?"
              + "(Heap dump file created|(?:Unable to create|Dump file is incomplete)\\V*)");

  /** The file that the worker's descriptor 1 must append to. */
  final Path stdoutPath;

  /** The file that the worker's descriptor 2 must append to. */
  final Path stderrPath;

  final AttemptReporter reporter;

  /** The attempt whose log receives the lines that are being forwarded. */
  @Nullable AssignedAttempt target;

  /** Set when a poll could take more output, and cleared by a read, which bounds the buffer. */
  volatile boolean readRequested = true;

  private final Closer openFiles = Closer.create();
  private byte[] tail = {};

  RedirectedOutput(AttemptReporter reporter, Path stdoutPath, Path stderrPath) {
    this.reporter = reporter;
    this.stdoutPath = stdoutPath;
    this.stderrPath = stderrPath;
  }

  /**
   * Opens {@code path} for reading and writing, until {@link #close}. A failure closes all files.
   */
  final RandomAccessFile openFile(Path path) throws IOException {
    try {
      return openFiles.register(new RandomAccessFile(path.toFile(), "rw"));
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  /** Buffers the unread bytes before {@code endOffset}, and returns whether there were any. */
  @CanIgnoreReturnValue
  abstract boolean readOutput(long endOffset);

  /** Buffers all that remains, after the worker's process has ended. */
  void readAfterExit() {
    readOutput(Long.MAX_VALUE);
  }

  /** Buffers the output for the next {@link #pollOutput}, if the previous one requested that. */
  final synchronized void readForPoll() {
    if (readRequested && readOutput(Long.MAX_VALUE)) {
      readRequested = false;
    }
  }

  final void appendToTail(byte[] bytes, int count) {
    int newCount = Math.min(count, MAX_TAIL_BYTES);
    int keptCount = Math.min(tail.length, MAX_TAIL_BYTES - newCount);
    tail = Arrays.copyOfRange(tail, tail.length - keptCount, tail.length + newCount);
    System.arraycopy(bytes, count - newCount, tail, keptCount, newCount);
  }

  @Override
  public final String getTail() {
    return new String(tail, UTF_8);
  }

  @Override
  public final String describeHeapDump(String workingDirectory) {
    Matcher report = HEAP_DUMP_REPORT.matcher(getTail());
    if (!report.find()) {
      return "";
    }
    if (!report.group(2).equals("Heap dump file created")) {
      return "; the heap dump failed: " + report.group(2);
    }
    File file = new File(report.group(1));
    return "; heap dump on the agent's host: "
        + (file.isAbsolute() || workingDirectory.isEmpty()
                ? file
                : new File(workingDirectory, file.getPath()))
            .getAbsolutePath();
  }

  @Override
  public final synchronized void close() {
    try {
      openFiles.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
