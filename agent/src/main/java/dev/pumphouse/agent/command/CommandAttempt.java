package dev.pumphouse.agent.command;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.OutcomeFactory;
import dev.pumphouse.agent.core.ports.CommandProcess;
import dev.pumphouse.agent.host.AgentContext;
import dev.pumphouse.common.util.ErrorMessages;
import dev.pumphouse.common.util.Truncation;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Chunk;
import dev.pumphouse.proto.CommandOutput;
import dev.pumphouse.proto.CommandSpec;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.task.LogLevel;
import dev.pumphouse.worker.output.LineSplitter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One attempt of a command, which has its own process and needs no worker. */
public final class CommandAttempt implements CommandProcess {
  private static final int MAX_CAPTURED_BYTES = 31 << 20;

  /** How long to wait for a child that holds a pipe open: before the sweep, and again after it. */
  private static final long DRAIN_TIMEOUT_MILLIS = 1000;

  private static final int DRAIN_CHECK_COUNT = 10;

  /** No pipe holds more, so any further output was written after the command had ended. */
  private static final long MAX_PIPE_BYTES = 1 << 20;

  private static final long SURVIVOR_POLL_MILLIS = 25;

  private final AgentContext context;
  private final AssignedAttempt attempt;
  private final Consumer<TaskOutcome.Builder> onEnded;

  /** Guarded by the agent's lock. */
  private @Nullable Process runningProcess;

  private volatile boolean stopRequested;

  /** The first error on any of the agent's threads for this attempt. */
  private final AtomicReference<@Nullable Throwable> agentError = new AtomicReference<>();

  private final CountDownLatch readersStarted = new CountDownLatch(2);
  private final CountDownLatch readersFinished = new CountDownLatch(2);
  private volatile boolean ended;

  private final OutputCapture stdout = new OutputCapture(LogLevel.STDOUT);
  private final OutputCapture stderr = new OutputCapture(LogLevel.STDERR);

  /** Gives the threads of the three streams their process, or null if they are not needed. */
  private final CompletableFuture<@Nullable Process> streamSource = new CompletableFuture<>();

  /** Whether the command has been sent SIGTERM, and its grace period has not expired. */
  private volatile boolean inGracePeriod;

  public CommandAttempt(
      AgentContext context, AssignedAttempt attempt, Consumer<TaskOutcome.Builder> onEnded) {
    this.context = context;
    this.attempt = attempt;
    this.onEnded = onEnded;
  }

  @Override
  public void start() {
    try {
      CommandSpec spec = parseSpec();
      attempt.graceMillis = spec.getGraceMillis();
      context.host.threads.runOnOwnThread(() -> executeAndReport(spec));
    } catch (IOException | RuntimeException | Error e) {
      onEnded.accept(describeStartFailure(e).setStartFailure(StartFailure.START_FAILURE_HOST));
    }
  }

  /** The standard input, which may be 60 MiB, is not copied. */
  private CommandSpec parseSpec() throws IOException {
    CodedInputStream input = attempt.argument.newCodedInput();
    input.enableAliasing(true);
    return CommandSpec.parseFrom(input);
  }

  private static TaskOutcome.Builder describeStartFailure(Throwable error) {
    return error instanceof Error
        ? describeAgentError(error)
        : OutcomeFactory.fromFailure(
            Cause.CAUSE_INVALID,
            "the command cannot be started: " + ErrorMessages.describeError(error));
  }

  private static TaskOutcome.Builder describeAgentError(Throwable error) {
    return OutcomeFactory.fromFailure(
        Cause.CAUSE_CRASH, "the agent failed while running the command: " + error);
  }

  /** If there is no process yet, {@link #superviseProcess} finds the attempt's stop reason. */
  @Override
  public void stop() {
    stopRequested = true;
    Process process = runningProcess;
    inGracePeriod = process != null && !attempt.isKillRequired();
    if (process != null && attempt.isKillRequired()) {
      context.host.threads.runUrgentAction(() -> context.host.processTrees.killTree(process));
    } else if (process != null) {
      context.host.threads.runUrgentAction(
          () -> {
            // Until the readers start, the pipes would close when the root process ends.
            Uninterruptibles.awaitUninterruptibly(readersStarted);
            context.host.processTrees.terminateTree(process);
          });
    }
  }

  private void executeAndReport(CommandSpec spec) {
    TaskOutcome.Builder outcome = executeCommand(spec);
    streamSource.complete(null);
    if (outcome != null) {
      context.runLocked(
          () -> {
            ended = true;
            onEnded.accept(outcome);
          });
    }
  }

  /** Returns null if the agent is closing. */
  private TaskOutcome.@Nullable Builder executeCommand(CommandSpec spec) {
    CommandLaunch launch;
    Process process;
    try {
      launch = CommandLaunch.of(spec, attempt);
    } catch (IOException | RuntimeException | Error e) {
      return describeStartFailure(e).setStartFailure(StartFailure.START_FAILURE_TASK);
    }
    try {
      prepareSpawn(spec.getStdin());
      process = context.host.processTrees.startCommand(launch.invocation());
    } catch (IOException e) {
      return describeStartFailure(e).setStartFailure(StartFailure.START_FAILURE_HOST);
    } catch (RuntimeException | Error e) {
      return describeStartFailure(e); // This may have been thrown after the program had started.
    }
    TaskOutcome.Builder outcome;
    try {
      outcome = superviseProcess(process, spec.getStdin());
    } catch (InterruptedException agentIsClosing) {
      context.host.processTrees.sweepTree(process);
      return null;
    } catch (RuntimeException | Error e) {
      ended = true;
      readersStarted.countDown();
      readersStarted.countDown();
      context.host.processTrees.killTree(process);
      context.host.processTrees.sweepTree(process);
      closeStreams(process);
      outcome = describeAgentError(e);
    }
    return outcome.setPid((int) process.pid()).setLocation(launch.location());
  }

  /** Does all that the host can refuse before the spawn, so that a command is never half run. */
  private void prepareSpawn(ByteString stdin) throws IOException {
    startStreamThread(process -> stdout.readStream(process, process.getInputStream()));
    startStreamThread(process -> stderr.readStream(process, process.getErrorStream()));
    if (!stdin.isEmpty()) {
      startStreamThread(process -> writeStdin(process, stdin));
    }
    context.host.attemptStarts.recordStart(attempt.slotIndex, attempt.id);
  }

  private void startStreamThread(Consumer<Process> copier) throws IOException {
    try {
      context.host.threads.runOnOwnThread(
          () -> Optional.ofNullable(streamSource.join()).ifPresent(copier));
    } catch (OutOfMemoryError threadLimit) {
      throw new IOException(threadLimit.getMessage(), threadLimit);
    }
  }

  private TaskOutcome.Builder superviseProcess(Process process, ByteString stdin)
      throws InterruptedException {
    context.runLocked(
        () -> {
          runningProcess = process;
          context.reporter.recordStart(attempt, process.pid());
          if (attempt.getStopReason() != null) {
            stop();
          }
        });
    streamSource.complete(process);
    if (stdin.isEmpty()) {
      writeStdin(process, stdin);
    }
    int exitCode = process.waitFor();
    boolean exitedBeforeStop = !stopRequested;
    if (exitedBeforeStop) {
      // A child, such as a shell's process substitution, may still be copying the output.
      var unused = readersFinished.await(DRAIN_TIMEOUT_MILLIS, MILLISECONDS);
    }
    // SIGTERM ends a shell at once, but the grace period is also for the programs that it ran.
    while (!exitedBeforeStop && inGracePeriod && context.host.processTrees.hasSurvivors(process)) {
      Thread.sleep(SURVIVOR_POLL_MILLIS);
    }
    context.host.processTrees.sweepTree(process);
    stdout.byteLimit = stdout.byteCount + MAX_PIPE_BYTES;
    stderr.byteLimit = stderr.byteCount + MAX_PIPE_BYTES;
    awaitReaders();
    return context.getLocked(() -> createOutcome(exitCode, exitedBeforeStop));
  }

  /**
   * Times out if a pipe is held open. On a loaded host, or just after a pause of this process, a
   * reader may lag behind its pipe, so the readers must be idle at many consecutive checks.
   */
  private void awaitReaders() throws InterruptedException {
    int idleCheckCount = 0;
    while (idleCheckCount < DRAIN_CHECK_COUNT
        && !readersFinished.await(DRAIN_TIMEOUT_MILLIS / DRAIN_CHECK_COUNT, MILLISECONDS)) {
      idleCheckCount = stdout.busy || stderr.busy ? 0 : idleCheckCount + 1;
    }
  }

  private void writeStdin(Process process, ByteString input) {
    try (OutputStream stdin = process.getOutputStream()) {
      try {
        input.newInput().transferTo(stdin); // In small chunks: writeTo would copy the whole input.
      } catch (RuntimeException | Error e) {
        abortAttempt(process, e); // Before the pipe closes, which would signal the end of input.
      }
    } catch (IOException e) {
      // A command need not read all its input.
    }
  }

  /** Fails the attempt, whatever the command's exit code. */
  private void abortAttempt(Process process, Throwable error) {
    agentError.compareAndSet(null, error);
    context.host.processTrees.killTree(process);
  }

  @SuppressWarnings("try") // The streams need only to be closed.
  private static void closeStreams(Process process) {
    try (OutputStream stdin = process.getOutputStream();
        InputStream stdout = process.getInputStream();
        InputStream stderr = process.getErrorStream()) {
      // Each stream is closed, even if closing another fails.
    } catch (IOException brokenPipe) {
      // The attempt has failed already.
    }
  }

  private TaskOutcome.Builder createOutcome(int exitCode, boolean exitedBeforeStop) {
    stdout.finish();
    stderr.finish();
    ended = true;
    TaskOutcome stopReason = attempt.getStopReason();
    Throwable error = agentError.get();
    TaskOutcome.Builder outcome;
    // A stop that comes while the pipes are drained does not apply to the command, which has ended.
    if (stopReason != null && !exitedBeforeStop) {
      outcome = stopReason.toBuilder();
    } else if (error != null) {
      outcome = describeAgentError(error);
    } else if (exitCode == 0) {
      outcome = TaskOutcome.newBuilder().setState(State.STATE_COMPLETED);
    } else {
      String detail = stderr.lastLine.isBlank() ? "" : ": " + stderr.lastLine.strip();
      outcome = OutcomeFactory.fromFailure(Cause.CAUSE_EXCEPTION, "exit code " + exitCode + detail);
    }
    CommandOutput output =
        CommandOutput.newBuilder()
            .setExitCode(exitCode)
            .setStdout(stdout.captured.toByteString())
            .setStdoutBytes(stdout.byteCount)
            .setStderr(stderr.captured.toByteString())
            .setStderrBytes(stderr.byteCount)
            .addAllUnackedChunks(context.reporter.listUnackedChunks(attempt))
            .build();
    return outcome.setValue(output.toByteString());
  }

  /** One output stream of the command: captured for the result, logged, and streamed on request. */
  private final class OutputCapture extends LineSplitter {
    private static final long BACKPRESSURE_POLL_NANOS = 2_000_000;
    private static final int MAX_QUOTED_CHARS = 500;

    private final LogLevel level;
    final ByteString.Output captured = ByteString.newOutput();
    volatile long byteCount;

    /** Set when the command has ended. The rest of the pipe is read without backpressure. */
    volatile long byteLimit = Long.MAX_VALUE;

    String lastLine = "";
    private boolean throttled;

    /** False while the reader is blocked on the pipe, and after the end of the pipe. */
    volatile boolean busy = true;

    OutputCapture(LogLevel level) {
      this.level = level;
    }

    void readStream(Process process, InputStream stream) {
      try (stream) {
        // The JDK takes this monitor to close the pipe as soon as the root process has ended,
        // which would send SIGPIPE to children that are still shutting down.
        synchronized (stream) {
          readersStarted.countDown();
          try {
            copyStream(stream);
          } catch (IOException | RuntimeException | Error e) {
            abortAttempt(process, e); // Before the pipe closes, which would cause SIGPIPE.
          }
        }
      } catch (IOException closeFailure) {
        // The whole stream has been read.
      } finally {
        busy = false;
        readersFinished.countDown();
      }
    }

    private void copyStream(InputStream stream) throws IOException {
      byte[] buffer = new byte[8192];
      while (!ended && byteCount <= byteLimit) {
        busy = false;
        int count = stream.read(buffer);
        busy = true;
        if (count < 0) {
          return;
        }
        ByteString data = ByteString.copyFrom(buffer, 0, count);
        while (!offerChunk(data)) {
          LockSupport.parkNanos(BACKPRESSURE_POLL_NANOS);
        }
        buffer = count == buffer.length && count < 65_536 ? new byte[2 * count] : buffer;
      }
    }

    /** Streamed output waits for a slow client, as it would for a slow terminal. */
    private boolean offerChunk(ByteString data) {
      context.runLocked(
          () -> {
            throttled =
                !ended
                    && byteLimit == Long.MAX_VALUE
                    && context.reporter.checkBackpressure(attempt);
            if (!throttled && !ended) {
              appendChunk(data);
            }
          });
      return !throttled;
    }

    private void appendChunk(ByteString data) {
      long offset = byteCount; // Only this stream's reader writes byteCount.
      context.reporter.reportCommandOutput(
          attempt,
          Chunk.newBuilder().setStderr(level == LogLevel.STDERR).setOffset(offset).setData(data));
      byte[] bytes = data.toByteArray();
      captured.write(bytes, 0, Math.min(bytes.length, MAX_CAPTURED_BYTES - captured.size()));
      byteCount = offset + bytes.length;
      write(bytes, 0, bytes.length);
    }

    @Override
    protected void onLine(String text) {
      lastLine = text.isBlank() ? lastLine : Truncation.truncate(text, MAX_QUOTED_CHARS);
      context.reporter.reportLogLine(attempt, level.name(), text);
    }
  }
}
