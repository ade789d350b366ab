package dev.pumphouse.agent.pipe;

import static dev.pumphouse.worker.output.StandardStreams.STDERR_SUFFIX;
import static dev.pumphouse.worker.output.StandardStreams.STDOUT_SUFFIX;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.AttemptReporter;
import dev.pumphouse.agent.process.ProcessTrees;
import dev.pumphouse.task.LogLevel;
import dev.pumphouse.worker.output.LineSplitter;
import dev.pumphouse.worker.pipe.Frame;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The output of a script that its client reads byte for byte. Each stream is one FIFO for the
 * script, its native code and its child processes, so their writes stay in order and all of them
 * block while the client is behind. Reads never block, so the FIFOs can be emptied before the
 * outcome is reported, even if a child process holds them open.
 *
 * <p>A system without {@code mkfifo}, such as Windows, uses regular files, and so never blocks the
 * script.
 */
final class StreamedOutput extends RedirectedOutput {
  private static final int MAX_CHUNK_BYTES = 64 << 10;

  private final Fifo stdout;
  private final Fifo stderr;

  StreamedOutput(AttemptReporter reporter, Path pathPrefix) throws IOException {
    super(reporter, Path.of(pathPrefix + STDOUT_SUFFIX), Path.of(pathPrefix + STDERR_SUFFIX));
    createFifos(stdoutPath, stderrPath);
    stdout = new Fifo(stdoutPath, LogLevel.STDOUT);
    stderr = new Fifo(stderrPath, LogLevel.STDERR);
  }

  private static void createFifos(Path first, Path second) throws IOException {
    Process mkfifo;
    try {
      mkfifo =
          new ProcessBuilder("mkfifo", "-m", "600", first.toString(), second.toString())
              .redirectErrorStream(true)
              .start();
    } catch (IOException e) {
      if (ProcessTrees.isLinux()) {
        throw e;
      }
      return; // Opening the paths creates regular files.
    }
    String message = new String(mkfifo.getInputStream().readAllBytes(), UTF_8);
    try {
      if (mkfifo.waitFor() != 0) {
        throw new IOException(
            "cannot create the FIFOs for the script's output: " + message.strip());
      }
    } catch (InterruptedException agentIsClosing) {
      throw new IOException(
          "interrupted while creating the FIFOs for the script's output", agentIsClosing);
    }
  }

  @Override
  public boolean pollOutput(@Nullable AssignedAttempt attempt) {
    if (attempt != null && reporter.checkBackpressure(attempt)) {
      return false;
    }
    int byteCount = stdout.forwardBytes(attempt) + stderr.forwardBytes(attempt);
    readRequested = true;
    return byteCount > 0;
  }

  /** {@code endOffset} is irrelevant, since the worker runs only one script. */
  @Override
  synchronized boolean readOutput(long endOffset) {
    return stdout.readAvailableBytes() + stderr.readAvailableBytes() > 0;
  }

  @Override
  public void receiveFrame(@Nullable AssignedAttempt attempt, Frame frame) {
    throw new IllegalStateException("a worker that streams its output sent an OUTPUT frame");
  }

  /** Ignores backpressure: the remaining output is bounded by the capacity of the FIFOs. */
  @Override
  public void finishOutput(@Nullable AssignedAttempt attempt, long endOffset) {
    stdout.forwardBytes(attempt);
    stderr.forwardBytes(attempt);
    stdout.finish();
    stderr.finish();
  }

  @Override
  public void finishAfterExit(@Nullable AssignedAttempt attempt) {
    finishOutput(attempt, Long.MAX_VALUE);
  }

  private final class Fifo extends LineSplitter {
    private final LogLevel level;
    private final FileInputStream input;
    private final Queue<byte[]> chunks = new ConcurrentLinkedQueue<>();

    Fifo(Path path, LogLevel level) throws IOException {
      this.level = level;
      // Opening a FIFO only for reading would block until it has a writer.
      input = new FileInputStream(openFile(path).getFD());
    }

    /** Buffers all that the FIFO holds now, and returns the byte count. */
    int readAvailableBytes() {
      int byteCount = 0;
      try {
        for (int available = input.available(); byteCount < available; ) {
          byte[] chunk = new byte[Math.min(available - byteCount, MAX_CHUNK_BYTES)];
          byteCount += chunk.length;
          chunks.add(Arrays.copyOf(chunk, input.readNBytes(chunk, 0, chunk.length)));
        }
      } catch (IOException closed) {
        // The worker has exited, and its output has been forwarded.
      }
      return byteCount;
    }

    /** Forwards the buffered bytes, and returns their count. */
    int forwardBytes(@Nullable AssignedAttempt attempt) {
      target = attempt;
      int byteCount = 0;
      for (byte[] chunk = chunks.poll(); chunk != null; chunk = chunks.poll()) {
        byteCount += chunk.length;
        if (attempt != null) {
          appendToTail(chunk, chunk.length);
          reporter.streamScriptOutput(
              attempt, level == LogLevel.STDERR, ByteString.copyFrom(chunk));
          write(chunk, 0, chunk.length);
        }
      }
      return byteCount;
    }

    @Override
    protected void onLine(String text) {
      if (target != null) {
        reporter.reportStreamedLogLine(target, level.name(), text);
      }
    }
  }
}
