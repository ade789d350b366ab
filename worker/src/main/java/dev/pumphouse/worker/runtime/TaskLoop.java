package dev.pumphouse.worker.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pumphouse.task.LogLevel;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.attempt.Attempt;
import dev.pumphouse.worker.attempt.Attempt.Result;
import dev.pumphouse.worker.attempt.Attempt.ResultKind;
import dev.pumphouse.worker.attempt.AttemptStartFile;
import dev.pumphouse.worker.attempt.FailureInfo;
import dev.pumphouse.worker.attempt.MemoryReserve;
import dev.pumphouse.worker.function.TaskInvoker;
import dev.pumphouse.worker.logging.LogEventSender;
import dev.pumphouse.worker.output.StandardStreams;
import dev.pumphouse.worker.pipe.AgentPipe;
import dev.pumphouse.worker.pipe.Frame;
import dev.pumphouse.worker.pipe.FrameReceiver;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs a worker's tasks one at a time. Any thread may call {@link #handleFrames}, and so cancel or
 * revoke attempts while the main thread is inside a task.
 */
final class TaskLoop {
  /**
   * A task that ends within this time cannot have started a process, linked native code or created
   * its JVM's first file, and a system call to check for those would be a large part of its cost.
   */
  private static final long INSTANT_TASK_NANOS = 4000;

  private static final long FILE_CHECK_INTERVAL_NANOS = 1_000_000;

  private final FrameReceiver receiver;
  private final AgentPipe agent;
  private final StandardStreams streams;
  private final TempFileReporter tempFiles;
  private final TerminationHook terminationHook;
  private final AttemptStartFile attemptStarts = new AttemptStartFile();
  private final Thread taskThread = Thread.currentThread();
  private final ClassLoader loader = ClassLoader.getSystemClassLoader();

  /** In the agent's cache, as archived jars are. The class loader would skip a deleted jar. */
  private final File workerJar =
      new File(System.getProperty("java.class.path").split(File.pathSeparator, 2)[0]);

  // Set before the first attempt is queued.
  private ValueTypes types = ValueTypes.ofLegacyClient(loader);
  private long session;
  private long maxTasks;
  private boolean continueAfterFailedInit;
  private final Set<String> harmlessExceptions = new HashSet<>();
  private @Nullable WorkerHook init;
  private @Nullable WorkerHook reset;

  private final Map<Long, TaskInvoker> definitions = new HashMap<>();
  private final ArrayDeque<Attempt> queue = new ArrayDeque<>();
  private @Nullable Attempt current;
  private volatile @Nullable ClassPreloader preloader;

  /** The slot of all queued attempts: a worker changes slots only while it has none. */
  private volatile int slotIndex;

  private long filesCheckedAtNanos = System.nanoTime();

  /** Whether the current attempt waits for an init or a reset, and so can still be withdrawn. */
  private boolean preparing;

  /**
   * The context of an init that runs before any task, from {@code WARM_UP} until that init has
   * ended.
   */
  private volatile @Nullable Attempt warmUpContext;

  private boolean warmedUp;

  /** The failure of that init, if the first task is to run anyway. */
  private @Nullable FailureInfo warmUpFailure;

  TaskLoop(FrameReceiver receiver, AgentPipe agent, TerminationHook terminationHook) {
    this.terminationHook = terminationHook;
    this.receiver = receiver;
    this.agent = agent;
    streams = new StandardStreams(agent);
    tempFiles = new TempFileReporter(agent);
  }

  /** Returns once this worker may accept no more tasks. */
  void run() throws IOException {
    for (long finishedCount = 0; ; finishedCount++) {
      Attempt attempt = takeAttempt();
      if (attempt == null) {
        return;
      }
      // The agent checks the files before it sends the first frames.
      if (terminationHook.wasSignalled()
          || ((finishedCount > 0 || warmedUp) && wereFilesDeleted())) {
        withdrawAttempt();
        return;
      }
      if ((finishedCount == 0 || reset != null) && !prepareAttempt(attempt, finishedCount == 0)) {
        return;
      }
      MemoryReserve.hold(); // A failure that this worker survived has released it.
      attemptStarts.recordStart(slotIndex, attempt.attemptId);
      long startNanos = System.nanoTime();
      Result result = attempt.run();
      streams.finishTask();
      var unused = Thread.interrupted(); // Clear an interrupt that was meant for that task.
      // After a hook, the time of the task alone proves nothing.
      boolean wasInstant =
          finishedCount > 0 && reset == null && System.nanoTime() - startNanos < INSTANT_TASK_NANOS;
      boolean reusable =
          result.kind() != ResultKind.OUT_OF_MEMORY
              && tempFiles.reportEntries(wasInstant)
              && streams.areDescriptorsOpen();
      boolean clean =
          result.kind() == ResultKind.COMPLETED
              || (result.kind() == ResultKind.THREW
                  && attempt.threwHarmlessException(harmlessExceptions));
      boolean last = !clean || !reusable || finishedCount + 1 >= maxTasks;
      reportResult(attempt, result, last, streams.measureProcessOutput(wasInstant));
      if (last) {
        return;
      }
    }
  }

  /** The system calls are skipped for a task that closely follows the previous check. */
  private boolean wereFilesDeleted() {
    long nowNanos = System.nanoTime();
    if (nowNanos - filesCheckedAtNanos < FILE_CHECK_INTERVAL_NANOS) {
      return false;
    }
    filesCheckedAtNanos = nowNanos;
    return streams.wereFilesDeleted() || tempFiles.wasDirectoryDeleted() || !workerJar.exists();
  }

  private boolean prepareAttempt(Attempt attempt, boolean first) {
    WorkerHook hook = first ? init : reset;
    if (!beginPreparing(attempt)) {
      return false;
    }
    FailureInfo failureInfo =
        first && warmedUp ? warmUpFailure : hook == null ? null : hook.runBefore(attempt);
    streams.finishHook();
    if (!endPreparing()) {
      return false;
    }
    if (failureInfo != null && first && continueAfterFailedInit) {
      String reason = failureInfo.stack().isEmpty() ? failureInfo.toSummary() : failureInfo.stack();
      agent.writeLog(
          LogLevel.WARN, "the worker's init failed, and the task runs anyway: " + reason);
    } else if (failureInfo != null) {
      agent.send(new Frame(Frame.Type.HOOK_FAILED, 0).withFailure(failureInfo));
      return false;
    }
    agent.send(new Frame(Frame.Type.READY, 0));
    return true;
  }

  /** Runs the init, and returns whether this worker can accept tasks. */
  private boolean warmUp(Attempt context) {
    warmUpFailure = init == null ? null : init.runBefore(context);
    streams.finishHook();
    warmedUp = true;
    warmUpContext = null;
    if (warmUpFailure != null && !continueAfterFailedInit) {
      agent.send(new Frame(Frame.Type.HOOK_FAILED, 0).withFailure(warmUpFailure));
      return false;
    }
    agent.send(new Frame(Frame.Type.WARMED_UP, 0));
    return true;
  }

  private synchronized boolean beginPreparing(Attempt attempt) {
    preparing = true;
    if (attempt.isCancelRequested()) {
      withdrawAttempt();
    }
    return preparing;
  }

  /** Returns false if the attempt was withdrawn meanwhile. */
  private synchronized boolean endPreparing() {
    boolean stillPreparing = preparing;
    preparing = false;
    return stillPreparing;
  }

  /**
   * Returns the current attempt unstarted. A cancel does not wait for a hook, which may never end.
   */
  private synchronized void withdrawAttempt() {
    preparing = false;
    agent.send(new Frame(Frame.Type.WITHDRAWN, 0));
  }

  @SuppressWarnings("EnumOrdinal") // Both ends are the same jar.
  private void reportResult(Attempt attempt, Result result, boolean last, long processOutputBytes) {
    long[] numbers = {
      attempt.attemptId,
      result.kind().ordinal(),
      last ? 1 : 0,
      attempt.hasUsedScratch() ? 1 : 0,
      processOutputBytes,
      receiver.getFramesRead()
    };
    Frame frame = new Frame(Frame.Type.RESULT, numbers, result.value());
    agent.send(result.failure() == null ? frame : frame.withFailure(result.failure()));
  }

  /** Returns null if a warm-up has failed. */
  private @Nullable Attempt takeAttempt() {
    while (true) {
      long readCount = receiver.getReadCount();
      Attempt context = warmUpContext;
      if (context != null && !warmUp(context)) {
        return null;
      }
      Attempt next = pollAttempt();
      if (next != null) {
        return next;
      }
      ClassPreloader pending = preloader;
      if (pending == null || !pending.loadNextClass()) {
        receiver.awaitReadAfter(readCount);
      }
      var unused = Thread.interrupted(); // A thread left by an earlier task may interrupt this one.
    }
  }

  private synchronized @Nullable Attempt pollAttempt() {
    current = queue.poll();
    return current;
  }

  synchronized void handleFrames(List<Frame> frames) {
    for (Frame frame : frames) {
      switch (frame.type()) {
        case RUN -> queue.add(createAttempt(frame));
        case DEFINE -> addDefinition(frame);
        case PRELOAD -> new TaskInvoker(frame.getPart(0), types).preload();
        case PRELOAD_CLASSES -> preloader = new ClassPreloader(frame.getText(0), loader);
        case WARM_UP ->
            warmUpContext =
                new Attempt(
                    agent,
                    0,
                    session,
                    0,
                    1,
                    new TaskInvoker(new byte[0], types),
                    new byte[0],
                    new byte[0],
                    types);
        case DUMP_THREADS -> reportThreads(frame.getNumber(0));
        case SAMPLE -> reportExecutingClass();
        case SETUP -> applySetup(frame);
        case PLAIN_VALUES -> types = ValueTypes.of(loader, frame.getPart(0));
        case FORWARD_LOGS -> LogEventSender.installProvider(agent, types);
        case FILES -> useFiles(frame);
        case INIT -> init = new WorkerHook(frame, types);
        case RESET -> reset = new WorkerHook(frame, types);
        case CANCEL -> cancelAttempt(frame.getNumber(0));
        case REVOKE -> revokeQueuedAttempts(frame.getFlag(0));
        default -> agent.receive(frame);
      }
    }
  }

  private Attempt createAttempt(Frame frame) {
    slotIndex = (int) frame.getNumber(4);
    TaskInvoker invoker = requireNonNull(definitions.get(frame.getNumber(1)));
    return new Attempt(
        agent,
        frame.getNumber(0),
        session,
        frame.getNumber(2),
        (int) frame.getNumber(3),
        invoker,
        frame.getPart(0),
        frame.getOptionalPart(1),
        types);
  }

  private void addDefinition(Frame frame) {
    if (frame.getFlag(1)) {
      definitions.clear();
    }
    definitions.put(frame.getNumber(0), new TaskInvoker(frame.getPart(0), types));
  }

  private void applySetup(Frame frame) {
    preloader = null; // The first task follows this frame.
    session = frame.getNumber(0);
    maxTasks = frame.getNumber(1);
    continueAfterFailedInit = frame.getFlag(2);
    agent.setScratchRoot(frame.getText(0));
    Collections.addAll(harmlessExceptions, frame.getText(1).split(" ", -1));
  }

  private void useFiles(Frame frame) {
    try {
      streams.useFiles(frame.getText(0), frame.getFlag(0));
      attemptStarts.open(frame.getText(2));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    tempFiles.useDirectory(frame.getText(1));
  }

  private void cancelAttempt(long attemptId) {
    if (current != null && current.attemptId == attemptId) {
      current.cancel();
      if (preparing) {
        withdrawAttempt();
      }
    }
    for (Attempt queued : queue) {
      if (queued.attemptId == attemptId) {
        queued.cancel();
        if (warmUpContext != null && queued.equals(queue.peek())) {
          withdrawAttempt();
        }
      }
    }
  }

  private void reportThreads(long attemptId) {
    try {
      agent.send(new Frame(Frame.Type.THREADS, attemptId, ThreadDumper.dumpThreads(taskThread)));
    } catch (OutOfMemoryError e) {
      // The task has filled the heap, and may yet recover. The request times out.
    }
  }

  private void reportExecutingClass() {
    try {
      StackTraceElement[] stack = taskThread.getStackTrace();
      // The task's thread runs this method itself if it is waiting for the agent.
      boolean executing =
          stack.length > 0
              && !stack[0].isNativeMethod()
              && !taskThread.equals(Thread.currentThread());
      String className = executing ? stack[0].getClassName() : "";
      agent.send(new Frame(Frame.Type.SAMPLED, 0, className.getBytes(UTF_8)));
    } catch (OutOfMemoryError e) {
      // The task has filled the heap, and may yet recover. With no reply, the agent stops sampling.
    }
  }

  private void revokeQueuedAttempts(boolean withStack) {
    StringBuilder stack = new StringBuilder();
    if (withStack) {
      for (StackTraceElement element : taskThread.getStackTrace()) {
        stack.append("\tat ").append(element).append('\n');
        if (element.getClassName().equals(FrameReceiver.class.getName())) {
          stack.setLength(0); // The task waits for a reply, and may be the thread that runs this.
        }
      }
    }
    agent.send(new Frame(Frame.Type.REVOKED, queue.size(), stack.toString().getBytes(UTF_8)));
    queue.clear();
  }
}
