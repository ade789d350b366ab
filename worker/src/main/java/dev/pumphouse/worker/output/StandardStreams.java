package dev.pumphouse.worker.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.task.LogLevel;
import dev.pumphouse.worker.pipe.AgentPipe;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.RandomAccessFile;
import org.jspecify.annotations.Nullable;

/** A worker's standard streams. What one task does to them has no effect on the next. */
public final class StandardStreams {
  /** Suffixes of the worker's files: FIFOs if it streams, otherwise {@link UnsentOutput}. */
  public static final String STDOUT_SUFFIX = ".stdout";

  public static final String STDERR_SUFFIX = ".stderr";

  /** The suffix of the file behind descriptors 1 and 2 of a worker that does not stream. */
  public static final String PROCESS_OUTPUT_SUFFIX = ".out";

  private final TaskOutputStream stdout;
  private final TaskOutputStream stderr;
  private InputStream baselineIn = new ByteArrayInputStream(new byte[0]);
  private PrintStream baselineOut;
  private PrintStream baselineErr;
  private @Nullable RandomAccessFile processOutput;
  private @Nullable File processOutputFile;
  private long processOutputBytes;

  /** Replaces {@code System.in}, {@code System.out} and {@code System.err}. */
  public StandardStreams(AgentPipe agent) {
    stdout = new TaskOutputStream(agent, LogLevel.STDOUT);
    stderr = new TaskOutputStream(agent, LogLevel.STDERR);
    baselineOut = new UnclosablePrintStream(stdout);
    baselineErr = new UnclosablePrintStream(stderr);
    System.setIn(baselineIn);
    System.setOut(baselineOut);
    System.setErr(baselineErr);
  }

  public void useFiles(String pathPrefix, boolean streamed) throws IOException {
    stdout.useFile(pathPrefix.concat(STDOUT_SUFFIX), streamed);
    stderr.useFile(pathPrefix.concat(STDERR_SUFFIX), streamed);
    if (!streamed) {
      processOutputFile = new File(pathPrefix.concat(PROCESS_OUTPUT_SUFFIX));
      processOutput = new RandomAccessFile(processOutputFile, "r");
    }
  }

  /** If so, the agent's work directory has probably been deleted, with this worker's classes. */
  public boolean wereFilesDeleted() {
    return processOutputFile != null && !processOutputFile.exists();
  }

  /** Streams that an init or a reset has installed are meant for the tasks that follow it. */
  public void finishHook() {
    baselineIn = System.in;
    baselineOut = System.out;
    baselineErr = System.err;
    finishTask();
  }

  /** Sends the rest of the task's output, and undoes its {@code System.setOut} and the like. */
  @SuppressWarnings("ReferenceEquality")
  public void finishTask() {
    flushStream(System.out);
    flushStream(System.err);
    if (System.in != baselineIn || System.out != baselineOut || System.err != baselineErr) {
      System.setIn(baselineIn);
      System.setOut(baselineOut);
      System.setErr(baselineErr);
      flushStream(baselineOut);
      flushStream(baselineErr);
    }
    stdout.sendPartialLine();
    stderr.sendPartialLine();
  }

  private static void flushStream(@Nullable PrintStream stream) {
    try {
      if (stream != null && !(stream instanceof UnclosablePrintStream)) {
        stream.flush();
      }
    } catch (RuntimeException fromApplicationStream) {
      // The task has ended, and its outcome does not change.
    }
  }

  /** The JDK cannot reopen descriptors 0 to 2, so a worker with a closed one must be replaced. */
  public boolean areDescriptorsOpen() {
    return FileDescriptor.in.valid() && FileDescriptor.out.valid() && FileDescriptor.err.valid();
  }

  /**
   * Returns the length of the file behind descriptors 1 and 2, which tells the agent where one
   * task's native and child output ends. While that file is empty, the system call is skipped if
   * the task {@code wasInstant}.
   */
  public long measureProcessOutput(boolean wasInstant) {
    if (processOutput != null && (!wasInstant || processOutputBytes > 0)) {
      try {
        processOutputBytes = processOutput.length();
      } catch (IOException e) {
        processOutputBytes = Long.MAX_VALUE;
      }
    }
    return processOutputBytes;
  }

  /** Loggers keep a reference to the stream, so it cannot be replaced for each task. */
  private static final class UnclosablePrintStream extends PrintStream {
    UnclosablePrintStream(OutputStream out) {
      super(out, /* autoFlush= */ false, UTF_8);
    }

    @Override
    public void close() {}
  }
}
