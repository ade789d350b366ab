package dev.pumphouse.agent.pipe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.io.Closeables;
import dev.pumphouse.agent.code.CodeCache;
import dev.pumphouse.agent.core.WorkerConfig;
import dev.pumphouse.agent.core.ports.WorkerExit;
import dev.pumphouse.agent.core.ports.WorkerProcess;
import dev.pumphouse.agent.core.ports.WorkerTuning;
import dev.pumphouse.agent.host.AgentContext;
import dev.pumphouse.agent.host.HookEncoder;
import dev.pumphouse.agent.host.HostServices;
import dev.pumphouse.agent.process.SpawnedWorker;
import dev.pumphouse.agent.process.WorkerJvm;
import dev.pumphouse.agent.tuning.TunedWorker;
import dev.pumphouse.common.util.ErrorMessages;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.attempt.FailureInfo;
import dev.pumphouse.worker.output.StandardStreams;
import dev.pumphouse.worker.pipe.Frame;
import dev.pumphouse.worker.pipe.FrameReader;
import dev.pumphouse.worker.pipe.FrameWriter;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A worker's JVM and its pipe. One thread spawns the JVM and then makes the writes that may block,
 * and another reads, so no other thread ever waits for a worker.
 */
public final class PipedWorkerProcess implements WorkerProcess {
  /** The interval between polls of streamed output doubles, within these limits, while idle. */
  private static final long MIN_POLL_NANOS = 100_000;

  private static final long MAX_POLL_NANOS = 10_000_000;

  private static final AtomicLong LAST_WORKER_NUMBER = new AtomicLong();

  private final AgentContext context;
  private final HostServices host;
  private final WorkerConfig config;
  private final Listener listener;
  private final Path pathPrefix;
  private final TunedWorker tuning;

  /** This worker's own, so that deleting it cannot affect an attempt that changed workers. */
  private final Path scratchRoot;

  private final WorkerFrameQueue frameQueue = new WorkerFrameQueue();

  private final Object killLock = new Object();
  private volatile boolean killed;
  private @Nullable Thread interruptibleThread;

  private volatile @Nullable SpawnedWorker worker;
  private volatile @Nullable RedirectedOutput output;
  private final AtomicBoolean pollPending = new AtomicBoolean();
  private final AtomicBoolean sweepRequested = new AtomicBoolean();
  private volatile long residentBytes;
  private volatile boolean stale;

  /** Set before the reader thread starts. */
  private @Nullable WorkerTempDirectory tempDirectory;

  public PipedWorkerProcess(AgentContext context, WorkerConfig config, Listener listener) {
    this.context = context;
    this.host = context.host;
    this.config = config;
    this.listener = listener;
    String name = "worker-" + LAST_WORKER_NUMBER.incrementAndGet();
    this.pathPrefix = host.workDirectory.resolve(name);
    this.scratchRoot = host.scratchRoot.resolve(name);
    this.tuning = new TunedWorker(host.tuner, config, pathPrefix);
  }

  @Override
  public void start(List<Frame> preloadFrames) {
    try {
      host.threads.runOnOwnThread(() -> spawnAndWriteFrames(preloadFrames));
    } catch (OutOfMemoryError threadLimit) {
      host.threads.runUrgentAction(() -> reportSpawnFailure(threadLimit));
    }
  }

  @Override
  public void sendFrames(List<Frame> frames) {
    frameQueue.sendFrames(frames);
  }

  @Override
  public void deleteScratchDirectory(long attemptId) {
    host.threads.runFileAction(
        () -> HostServices.tryDeleteTree(scratchRoot.resolve(Long.toString(attemptId))));
  }

  @Override
  public void closePipe() {
    if (!killed) {
      frameQueue.close();
    }
  }

  @Override
  public void kill() {
    synchronized (killLock) {
      if (killed) {
        return;
      }
      killed = true;
      frameQueue.suspendWrites();
      if (interruptibleThread != null) {
        interruptibleThread.interrupt(); // A download may be waiting for a reconnection.
      }
    }
    // The pipe stays open until the kill, since the children of a JVM that exits first are lost.
    host.threads.runUrgentAction(
        () -> {
          SpawnedWorker spawned = worker;
          if (spawned != null) {
            host.processTrees.killTree(spawned.process());
          }
          frameQueue.close();
        });
  }

  @Override
  public void requestPoll() {
    SpawnedWorker spawned = worker;
    if (spawned == null) {
      return;
    }
    if (!spawned.process().isAlive() && !sweepRequested.getAndSet(true)) {
      host.threads.runUrgentAction(() -> host.processTrees.sweepTree(spawned.process()));
    }
    if (!pollPending.getAndSet(true)) {
      host.threads.runPoll(
          () -> {
            pollPending.set(false);
            requireNonNull(output).readForPoll();
          });
    }
  }

  @Override
  public WorkerTuning getTuning() {
    return tuning;
  }

  @Override
  public long getResidentBytes() {
    return residentBytes;
  }

  private void spawnAndWriteFrames(List<Frame> preloadFrames) {
    SpawnedWorker spawned;
    List<Frame> setupFrames;
    List<Path> classPath;
    List<Optional<CodeCache.FileStamp>> stamps;
    try {
      host.restoreFiles();
      setInterruptible(true);
      WorkerProfile profile = resolveDirectory(config.profile);
      classPath = host.codeCache.resolveClassPath(profile);
      stamps = CodeCache.readStamps(classPath);
      setupFrames = createSetupFrames();
      setInterruptible(false);
      spawned = spawnJvm(profile, classPath, /* mayPreload= */ !preloadFrames.isEmpty());
      setupFrames.add(createFilesFrame());
    } catch (IOException | RuntimeException | Error e) {
      synchronized (killLock) {
        interruptibleThread = null;
      }
      discardWorker();
      reportSpawnFailure(e);
      return;
    }
    try (OutputStream pipe = spawned.toWorker()) {
      FrameWriter writer = new FrameWriter(pipe);
      frameQueue.writeFrames(preloadFrames, writer);
      frameQueue.writeFrames(tuning.listPreloadFrames(), writer);
      // Senders get no writer yet, so that no frame overtakes the setup frames.
      List<Frame> frames = frameQueue.takeFrames(/* writer= */ null);
      stale =
          (!stamps.equals(CodeCache.readStamps(classPath)) && !config.usesHostPaths())
              || wereFilesDeleted()
              || tuning.hasCodeChanged();
      if (!stale && !frames.isEmpty()) {
        frames.addAll(0, setupFrames);
        for (; !frames.isEmpty(); frames = frameQueue.takeFrames(writer)) {
          frameQueue.writeFrames(frames, writer);
        }
      }
    } catch (IOException | InterruptedException e) {
      // The worker has exited, or is about to. The reader thread reports the exit.
    }
  }

  private boolean wereFilesDeleted() {
    return !Files.exists(requireNonNull(output).stdoutPath)
        || (tempDirectory != null && !Files.exists(tempDirectory.path));
  }

  /** The worker has been sent no frame, and has no reader thread. */
  private void discardWorker() {
    SpawnedWorker spawned = worker;
    if (spawned != null) {
      host.processTrees.killTree(spawned.process());
      host.processTrees.sweepTree(spawned.process());
      Closeables.closeQuietly(spawned.fromWorker());
    }
    tuning.recordExit();
    cleanUpTempDirectory(/* attemptAborted= */ false);
    deleteFiles();
  }

  private void reportSpawnFailure(Throwable error) {
    WorkerExit exit = new WorkerExit(0, ErrorMessages.describeError(error), /* stale= */ false);
    context.runLocked(() -> listener.onExit(exit));
  }

  private void setInterruptible(boolean interruptible) throws IOException {
    synchronized (killLock) {
      interruptibleThread = interruptible ? Thread.currentThread() : null;
      if (killed || frameQueue.isClosed()) {
        throw new IOException("the worker was killed or retired before its process was spawned");
      }
    }
  }

  /** Follows links once, so that the directory and the class path are of the same release. */
  private static WorkerProfile resolveDirectory(WorkerProfile profile) throws IOException {
    return profile.getDirectory().isEmpty()
        ? profile
        : profile.toBuilder()
            .setDirectory(Path.of(profile.getDirectory()).toRealPath().toString())
            .build();
  }

  private List<Frame> createSetupFrames() {
    WorkerProfile profile = config.profile;
    List<Frame> frames = new ArrayList<>();
    long[] numbers = {
      config.session.id, config.getMaxTasksPerWorker(), config.continuesAfterFailedInit() ? 1 : 0
    };
    frames.add(
        new Frame(
            Frame.Type.SETUP,
            numbers,
            scratchRoot.toString().getBytes(UTF_8),
            String.join(" ", profile.getHarmlessExceptionsList()).getBytes(UTF_8)));
    if (profile.getPlainValues()) {
      frames.add(new Frame(Frame.Type.PLAIN_VALUES, 0, profile.getCodecs().toByteArray()));
    }
    if (profile.getForwardLogs()) {
      frames.add(new Frame(Frame.Type.FORWARD_LOGS, 0));
    }
    if (profile.hasInit()) {
      frames.add(createInitFrame());
    }
    if (profile.hasReset()) {
      frames.add(HookEncoder.encodeHook(Frame.Type.RESET, profile, host.compiler));
    }
    return frames;
  }

  private Frame createInitFrame() {
    try {
      return HookEncoder.encodeHook(Frame.Type.INIT, config.profile, host.compiler);
    } catch (IllegalArgumentException compileError) {
      if (!config.continuesAfterFailedInit()) {
        throw compileError;
      }
      String message = ErrorMessages.describeError(requireNonNull(compileError.getCause()));
      return new Frame(Frame.Type.INIT, 0, new byte[0], new byte[0])
          .withFailure(FailureInfo.of(message));
    }
  }

  private Frame createFilesFrame() {
    return new Frame(
        Frame.Type.FILES,
        config.streamsOutput ? 1 : 0,
        pathPrefix.toString().getBytes(UTF_8),
        (tempDirectory == null ? "" : tempDirectory.path.toString()).getBytes(UTF_8),
        host.attemptStartPath.getBytes(UTF_8));
  }

  private SpawnedWorker spawnJvm(WorkerProfile profile, List<Path> classPath, boolean mayPreload)
      throws IOException {
    String directory = profile.getDirectory();
    List<String> options = new ArrayList<>(profile.getJvmOptionsList());
    tempDirectory = WorkerTempDirectory.tryCreate(profile, Path.of(directory), pathPrefix);
    if (tempDirectory != null) {
      options.add(tempDirectory.toJvmOption());
    }
    List<String> tunedOptions = tuning.listJvmOptions(profile, classPath, mayPreload);
    ProcessBuilder builder =
        new ProcessBuilder(
                host.workerJvm.buildCommand(
                    profile, tunedOptions, options, tuning.isShortLived(), pathPrefix))
            .directory(directory.isEmpty() ? null : new File(directory));
    WorkerJvm.setEnvironment(builder, profile.getEnvironmentList());
    RedirectedOutput streams =
        config.streamsOutput
            ? new StreamedOutput(context.reporter, pathPrefix)
            : new LoggedOutput(context.reporter, pathPrefix);
    output = streams;
    builder.redirectError(ProcessBuilder.Redirect.appendTo(streams.stderrPath.toFile()));
    SpawnedWorker spawned = host.processTrees.startWorker(builder, streams.stdoutPath);
    worker = spawned;
    if (killed) {
      host.processTrees.killTree(
          spawned.process()); // The kill came while there was no process yet.
    }
    String location =
        directory.isEmpty() && classPath.size() > profile.getCodeCount()
            ? classPath.get(profile.getCodeCount()).toString()
            : directory;
    context.runLocked(() -> listener.onSpawned(spawned.process().pid(), streams, location));
    if (config.streamsOutput) {
      host.threads.runOnOwnThread(() -> pollStreamedOutput(spawned.process(), streams));
    }
    // Last, since from now on only that thread may report the exit.
    host.threads.runOnOwnThread(() -> readFramesUntilExit(spawned, streams));
    return spawned;
  }

  /** The agent's tick alone would limit the script to one full FIFO every 10 ms. */
  private void pollStreamedOutput(Process process, RedirectedOutput streams) {
    AtomicBoolean hadOutput = new AtomicBoolean();
    long pollNanos = MIN_POLL_NANOS;
    while (process.isAlive() && !Thread.currentThread().isInterrupted()) {
      streams.readForPoll();
      context.runLocked(() -> hadOutput.set(listener.pollOutput()));
      pollNanos = hadOutput.get() ? MIN_POLL_NANOS : Math.min(2 * pollNanos, MAX_POLL_NANOS);
      LockSupport.parkNanos(pollNanos);
    }
  }

  /** The exit is reported after the end of the pipe, so it can never overtake a result. */
  private void readFramesUntilExit(SpawnedWorker spawned, RedirectedOutput streams) {
    try (InputStream pipe = spawned.fromWorker()) {
      FrameReader reader = new FrameReader(pipe);
      while (true) {
        receiveFrames(reader.read(), spawned.process(), streams);
      }
    } catch (IOException endOfPipe) {
      frameQueue.close();
    } catch (RuntimeException | Error corruptFrame) {
      kill();
    }
    int exitCode = awaitExitCode(spawned.process());
    host.processTrees.sweepTree(spawned.process());
    HostServices.tryDeleteTree(scratchRoot);
    tuning.recordExit();
    cleanUpTempDirectory(context.getLocked(listener::wasAttemptAborted));
    streams.readAfterExit();
    context.runLocked(() -> listener.onExit(new WorkerExit(exitCode, null, stale)));
    deleteFiles();
  }

  /** Reads all that the listener will need, so that it does no I/O under the agent's lock. */
  private void receiveFrames(List<Frame> frames, Process process, RedirectedOutput streams) {
    frameQueue.recordReceivedFrame(frames.get(frames.size() - 1));
    if (config.profile.getMaxResidentBytes() > 0) {
      residentBytes = host.processTrees.getResidentBytes(process);
    }
    tuning.measureFrames(frames, process);
    int deliveredCount = 0;
    for (int index = 0; index < frames.size(); index++) {
      Frame frame = frames.get(index);
      if (frame.type() == Frame.Type.TEMP_FILES) {
        requireNonNull(tempDirectory).keepEntries(frame);
      }
      long endOffset = frame.getProcessOutputBytes();
      if (endOffset > 0 && streams.readOutput(endOffset)) {
        // Delivered now, so that the buffer never holds the output of many tasks.
        deliverFrames(frames.subList(deliveredCount, index + 1));
        deliveredCount = index + 1;
      }
    }
    if (deliveredCount < frames.size()) {
      streams.readForPoll();
      deliverFrames(deliveredCount == 0 ? frames : frames.subList(deliveredCount, frames.size()));
    }
  }

  private void deliverFrames(List<Frame> frames) {
    context.runLocked(() -> listener.onFrames(frames));
  }

  private void cleanUpTempDirectory(boolean attemptAborted) {
    if (tempDirectory != null) {
      tempDirectory.cleanUp(attemptAborted);
    }
  }

  private static int awaitExitCode(Process process) {
    try {
      return process.waitFor();
    } catch (InterruptedException agentIsClosing) {
      return process.destroyForcibly().onExit().join().exitValue();
    }
  }

  private void deleteFiles() {
    if (output != null) {
      output.close();
    }
    Stream.concat(
            WorkerJvm.FILE_SUFFIXES.stream(),
            Stream.of(
                StandardStreams.PROCESS_OUTPUT_SUFFIX,
                StandardStreams.STDOUT_SUFFIX,
                StandardStreams.STDERR_SUFFIX))
        .forEach(suffix -> HostServices.tryDeleteTree(Path.of(pathPrefix + suffix)));
  }
}
