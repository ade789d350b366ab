package dev.pumphouse.agent.tuning;

import dev.pumphouse.agent.process.ClassArchive;
import dev.pumphouse.agent.process.ClassList;
import dev.pumphouse.agent.process.ProcessTrees;
import dev.pumphouse.agent.process.WorkerJvm;
import dev.pumphouse.proto.WorkerProfile;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The CDS archive of one build of an application, and the classes that its workers load. */
final class ApplicationArchive {
  /**
   * A worker's code and the options that an archive depends on.
   *
   * @param paths what {@link WorkerJvm#arrangeCode} returned
   */
  record Inputs(WorkerProfile profile, Map<String, List<Path>> paths, List<String> jvmOptions) {}

  enum Need {
    NONE,
    /** The archive would help a later job, so it must not slow this one. */
    EVENTUAL,
    /** The workers that this job has yet to start will repay the archive. */
    URGENT
  }

  /** Fewer classes load in about the time that a JVM takes to start. */
  static final int MIN_CLASS_COUNT = 200;

  /** Archiving a class takes about this many times as long as the archive saves in loading it. */
  private static final int BREAK_EVEN_LOAD_COUNT = 13;

  /** Above the usual size of an archived class, so that the reserved space suffices. */
  private static final long MAX_BYTES_PER_CLASS = 12 << 10;

  private final TuningCache cache;
  private final Path entry;
  private final ArchiveFile file;
  final ArchivedCode code;
  private final Path loadedClassList;
  private final Path archivedClassList;

  private int recordedWorkerCount;
  private volatile boolean failed;

  ApplicationArchive(TuningCache cache, Path entry) {
    this.cache = cache;
    this.entry = entry;
    this.file = new ArchiveFile(entry, "application");
    this.code = new ArchivedCode(entry);
    this.loadedClassList = entry.resolve("loaded.classes");
    this.archivedClassList = entry.resolve("archived.classes");
  }

  /** Returns the options that name the archive and the code, or nothing if there is no archive. */
  Optional<List<String>> findJvmOptions(Inputs inputs) throws IOException {
    Optional<Path> archive = file.findIntactFile();
    if (archive.isEmpty()) {
      return Optional.empty();
    }
    List<String> options = new ArrayList<>(ClassArchive.getJvmOptions(archive.get()));
    options.addAll(listCodeOptions(inputs));
    return Optional.of(options);
  }

  private List<String> listCodeOptions(Inputs inputs) throws IOException {
    return WorkerJvm.listCodeOptions(inputs.profile(), code.arrangePaths(inputs.paths()));
  }

  /** Counts the classes of {@code classList} that the workers' own archive does not have. */
  static long countApplicationClasses(Set<String> classList) throws IOException {
    return countMissingClasses(classList, ClassList.readLines(ClassList.OF_JDK));
  }

  private static long countMissingClasses(Set<String> classList, Set<String> archived) {
    return classList.stream()
        .filter(line -> ClassList.isClassName(line) && !archived.contains(line))
        .filter(line -> !line.startsWith("dev/pumphouse/worker/"))
        .count();
  }

  /**
   * Adds the classes that one worker has loaded, and returns the need for a new archive.
   *
   * @param expectedStartCount how many more workers the current job is expected to start
   */
  synchronized Need recordClasses(Set<String> classList, long expectedStartCount)
      throws IOException {
    Set<String> loaded = ClassList.readLines(loadedClassList);
    if (loaded.addAll(classList)) {
      cache.ensureEntry(entry);
      ClassList.writeLines(loadedClassList, loaded);
    }
    Set<String> archived = readArchivedClasses();
    if (!isOutdated(loaded, archived)) {
      return Need.NONE;
    }
    recordedWorkerCount++;
    double savedLoadCount = (double) expectedStartCount * countMissingClasses(classList, archived);
    if (savedLoadCount < (double) BREAK_EVEN_LOAD_COUNT * loaded.size()) {
      return Need.EVENTUAL;
    }
    return recordedWorkerCount > 1 ? Need.URGENT : Need.NONE; // One task is too small a sample.
  }

  /** Whether workers have loaded enough classes that the archive lacks. */
  boolean isOutdated() throws IOException {
    return Files.exists(loadedClassList)
        && isOutdated(ClassList.readLines(loadedClassList), readArchivedClasses());
  }

  private boolean isOutdated(Set<String> loaded, Set<String> archived) {
    return !failed
        && countMissingClasses(loaded, archived) >= Math.max(MIN_CLASS_COUNT, archived.size() / 10);
  }

  private Set<String> readArchivedClasses() throws IOException {
    Set<String> archived = ClassList.readLines(ClassList.OF_JDK);
    if (file.findIntactFile().isPresent()) {
      archived.addAll(ClassList.readLines(archivedClassList));
    }
    return archived;
  }

  /** Archives all recorded classes. After a failure, this agent does not try again. */
  void createArchive(Inputs inputs, Path workDirectory, ProcessTrees trees, boolean lowPriority)
      throws IOException {
    Set<String> loaded = ClassList.readLines(loadedClassList);
    try {
      cache.ensureEntry(entry);
      cache.reserveSpace(
          entry, code.countMissingBytes(inputs.paths()) + MAX_BYTES_PER_CLASS * loaded.size());
      List<String> options = new ArrayList<>(inputs.jvmOptions());
      options.addAll(listCodeOptions(inputs));
      Path dump = workDirectory.resolve("application.jsa");
      new ClassArchive(options, workDirectory, trees, lowPriority).createArchive(dump, loaded);
      file.replaceWith(dump);
      ClassList.writeLines(archivedClassList, loaded);
    } catch (InterruptedIOException | ClosedByInterruptException e) {
      throw e;
    } catch (IOException e) {
      failed = true;
      Files.deleteIfExists(loadedClassList); // The list may be the cause, if it is damaged.
      throw e;
    }
  }
}
