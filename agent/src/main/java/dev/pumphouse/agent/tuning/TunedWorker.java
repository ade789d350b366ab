package dev.pumphouse.agent.tuning;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pumphouse.agent.core.BoundDefinition;
import dev.pumphouse.agent.core.WorkerConfig;
import dev.pumphouse.agent.core.ports.WorkerTuning;
import dev.pumphouse.agent.process.ClassList;
import dev.pumphouse.agent.process.WorkerJvm;
import dev.pumphouse.agent.tuning.CodeProfile.FunctionProfile;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.JitChoice;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.pipe.Frame;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Chooses one worker's JVM options from what earlier workers did, and records what this one does.
 * The methods of {@link WorkerTuning} never block. A failure of the cache never fails a task.
 */
public final class TunedWorker implements WorkerTuning {
  private static final Logger LOG = LoggerFactory.getLogger(TunedWorker.class);

  /** The first workers of a function list the classes that they load. */
  private static final int INITIAL_RECORDING_COUNT = 4;

  /**
   * After those, one in so many does, with both compilers and no preloading, to notice a change.
   */
  private static final int REMEASUREMENT_INTERVAL = 64;

  /** A worker that lists its classes, and where the list goes. */
  private record Recording(
      ApplicationArchive archive, ApplicationArchive.Inputs inputs, FunctionProfile function) {}

  private final WorkerTuner tuner;
  private final WorkerConfig config;
  private final Path classListFile;

  private volatile @Nullable BoundDefinition definition;
  private volatile long firstTaskAtMillis;

  // Set by listJvmOptions, of which the write to the volatile field is the last.
  private @Nullable JitController jit;
  private @Nullable Recording recording;
  private @Nullable Path preloadClassList;
  private @Nullable ApplicationArchive archive;
  private List<?> codeStamps = List.of();
  private volatile JitChoice choice = JitChoice.JIT_CHOICE_UNSPECIFIED;

  /** {@code pathPrefix} is the prefix of the worker's own files. */
  public TunedWorker(WorkerTuner tuner, WorkerConfig config, Path pathPrefix) {
    this.tuner = tuner;
    this.config = config;
    this.classListFile = Path.of(pathPrefix + ".classes");
  }

  /**
   * Returns the JVM options for the compilers, the CDS archive and the code.
   *
   * @param classPath what {@link dev.pumphouse.agent.code.CodeCache#resolveClassPath} returned
   * @param mayPreload whether the worker is prestarted, and may load classes as it waits
   */
  public List<String> listJvmOptions(
      WorkerProfile profile, List<Path> classPath, boolean mayPreload) throws IOException {
    ExplicitOptions explicit = ExplicitOptions.of(tuner.jvm.hostOptions, profile);
    List<String> dependencies = new ArrayList<>(tuner.jvm.listHeapOptions());
    dependencies.addAll(explicit.listArchiveDependencies());
    ApplicationArchive.Inputs inputs =
        new ApplicationArchive.Inputs(
            profile, tuner.jvm.arrangeCode(profile, classPath), dependencies);
    List<String> options = new ArrayList<>();
    try {
      // Jars on the agent's host have no hash, and may change between any two tasks.
      if (profile.getAgentClassPathCount() == 0) {
        addTunedOptions(inputs, explicit, mayPreload, options);
      }
    } catch (IOException | UncheckedIOException e) {
      logCacheFailure(e);
    }
    if (archive == null) {
      options.addAll(tuner.baseArchive.listJvmOptions(estimateRemainingStarts()));
      options.addAll(WorkerJvm.listCodeOptions(profile, inputs.paths()));
    }
    JitChoice untuned =
        explicit.configuresJit() ? JitChoice.JIT_CHOICE_EXPLICIT : JitChoice.JIT_CHOICE_TIERED;
    choice = jit != null ? jit.choice : untuned;
    return options;
  }

  private void addTunedOptions(
      ApplicationArchive.Inputs inputs,
      ExplicitOptions explicit,
      boolean mayPreload,
      List<String> options)
      throws IOException {
    CodeProfile code = tuner.getProfile(inputs);
    TuningCache.renewLease(code.entry);
    FunctionProfile function = code.getFunction(requireNonNull(definition).definition());
    long workerNumber = function.workerCount.incrementAndGet();
    boolean remeasuring = workerNumber % REMEASUREMENT_INTERVAL == 0;
    // Changing a worker's compilers means replacing it, which a warm worker exists to avoid.
    boolean keepsCompilers = explicit.configuresJit() || config.profile.getMinWarmWorkers() > 0;
    jit = keepsCompilers ? null : new JitController(config, code, function, remeasuring);
    boolean c1Only = jit != null && jit.choice == JitChoice.JIT_CHOICE_C1_ONLY;
    if (c1Only) {
      options.addAll(JitController.C1_OPTIONS);
    }
    if (explicit.configuresCds()) {
      return;
    }
    // C1 was chosen because tasks wait for cores, so preloading would delay the running tasks.
    boolean coresAreBusy = c1Only && config.backlogPerSlot > 0;
    if (mayPreload && !remeasuring && !coresAreBusy && Files.exists(function.preloadClassList)) {
      preloadClassList = function.preloadClassList;
    }
    // The JVM would expand "%p" and "%t" in the file's name.
    if ((workerNumber <= INITIAL_RECORDING_COUNT || remeasuring)
        && !classListFile.toString().contains("%")) {
      recording = new Recording(code.archive, inputs, function);
      options.add("-XX:DumpLoadedClassList=" + classListFile);
    }
    Optional<List<String>> archiveOptions = code.archive.findJvmOptions(inputs);
    if (archiveOptions.isPresent()) {
      archive = code.archive;
      codeStamps = archive.code.readStamps();
      tuner.leasedEntries.put(this, code.entry);
      options.addAll(archiveOptions.get());
    }
  }

  /** Whether the JVM's start is most of the worker's life, as far as is known. */
  public boolean isShortLived() {
    return config.getMaxTasksPerWorker() == 1 && choice != JitChoice.JIT_CHOICE_C1_ONLY;
  }

  /** Whether the cached jars that the JVM was started on have been deleted or modified. */
  public boolean hasCodeChanged() {
    return archive != null && !codeStamps.equals(archive.code.readStamps());
  }

  /** Returns the frames that make a prestarted worker load the classes of its function. */
  public List<Frame> listPreloadFrames() {
    return preloadClassList == null
        ? List.of()
        : List.of(
            new Frame(Frame.Type.PRELOAD_CLASSES, 0, preloadClassList.toString().getBytes(UTF_8)));
  }

  /** Call it before {@code frames} are delivered, so that a result is measured before the exit. */
  public void measureFrames(List<Frame> frames, Process process) {
    try {
      if (jit != null) {
        jit.measureFrames(
            frames, process.toHandle(), requireNonNull(definition), firstTaskAtMillis);
      }
    } catch (IOException | UncheckedIOException e) {
      logCacheFailure(e);
    }
  }

  /** Call it once the process has ended, or has failed to start. */
  public void recordExit() {
    tuner.leasedEntries.remove(this);
    if (recording == null) {
      return;
    }
    try {
      Set<String> classList = ClassList.readLines(classListFile);
      Files.deleteIfExists(classListFile);
      if (firstTaskAtMillis != 0
          && ApplicationArchive.countApplicationClasses(classList)
              >= ApplicationArchive.MIN_CLASS_COUNT) {
        recordClasses(recording, classList);
      }
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      logCacheFailure(e); // The exit must still be reported.
    }
  }

  private void recordClasses(Recording target, Set<String> classList) throws IOException {
    if (preloadClassList == null) {
      target.function().recordClasses(classList);
    }
    tuner.requestArchive(
        target.archive(),
        target.inputs(),
        target.archive().recordClasses(classList, estimateRemainingStarts()));
  }

  private long estimateRemainingStarts() {
    return config.backlogPerSlot / config.getMaxTasksPerWorker() * tuner.slotCount;
  }

  private static void logCacheFailure(Throwable e) {
    LOG.debug("Cannot use the cache that tunes workers", e);
  }

  @Override
  public void setExpectedDefinition(BoundDefinition expected) {
    definition = expected;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Saves each task a volatile write.
  public void recordTask(BoundDefinition assigned) {
    if (definition != assigned) {
      definition = assigned;
    }
    if (firstTaskAtMillis == 0) {
      firstTaskAtMillis = Threads.getMonotonicMillis();
    }
  }

  @Override
  public boolean isTunedFor(BoundDefinition candidate) {
    if (choice == JitChoice.JIT_CHOICE_UNSPECIFIED) {
      // The options are being chosen, for the function that is expected.
      Definition expected = requireNonNull(definition).definition();
      return candidate.definition().getName().equals(expected.getName())
          && candidate.definition().getFunction().equals(expected.getFunction());
    }
    return jit == null || jit.isTunedFor(candidate, firstTaskAtMillis != 0);
  }

  @Override
  public void recordReplacement() {
    if (choice == JitChoice.JIT_CHOICE_C1_ONLY && firstTaskAtMillis != 0) {
      requireNonNull(jit).recordReplacement(requireNonNull(definition));
    }
  }

  @Override
  public boolean beginSample() {
    return choice == JitChoice.JIT_CHOICE_C1_ONLY && requireNonNull(jit).beginSample();
  }

  @Override
  public void describeIn(TaskOutcome.Builder outcome) {
    outcome.setJit(choice).setCodeArchived(archive != null);
  }
}
