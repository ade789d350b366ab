package dev.pumphouse.agent.tuning;

import dev.pumphouse.agent.process.ClassArchive;
import dev.pumphouse.agent.process.ProcessTrees;
import dev.pumphouse.worker.runtime.CdsTrainingRun;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The CDS archive of the JDK's and the worker's own classes, for workers whose application has no
 * archive. Thread-safe.
 */
final class BaseArchive implements AutoCloseable {
  /** Creating the archive takes about as long as it saves in so many starts. */
  private static final int BREAK_EVEN_START_COUNT = 100;

  /** One for each release of Pumphouse and JDK that share the cache. */
  private static final int MAX_FILE_COUNT = 8;

  private final Path workerJar;
  private final Path cacheDirectory;
  private final ProcessTrees trees;
  private final ArchiveFile file;
  private final Archiver archiver;
  private final AtomicLong unarchivedStartCount = new AtomicLong();
  private final AtomicBoolean urgent = new AtomicBoolean();

  BaseArchive(
      String key, Path workerJar, Path cacheDirectory, Archiver archiver, ProcessTrees trees) {
    this.workerJar = workerJar;
    this.cacheDirectory = cacheDirectory;
    this.trees = trees;
    this.file = new ArchiveFile(cacheDirectory, "worker-" + key);
    this.archiver = archiver;
  }

  /** Creates the archive, if there is none, with the CPU time that other processes leave. */
  void createWhenIdle() {
    archiver.offerJob(
        /* urgent= */ false,
        directory -> {
          if (file.findIntactFile().isEmpty()) {
            createArchive(directory, /* lowPriority= */ true);
          }
        });
  }

  /**
   * Returns the options for a worker that is starting, which are none if there is no archive.
   *
   * @param expectedStartCount how many more workers the current job is expected to start
   */
  List<String> listJvmOptions(long expectedStartCount) {
    List<String> options = file.findIntactFile().map(ClassArchive::getJvmOptions).orElse(List.of());
    if (options.isEmpty()
        && unarchivedStartCount.incrementAndGet() + expectedStartCount >= BREAK_EVEN_START_COUNT
        && !urgent.getAndSet(true)) {
      archiver.offerJob(
          /* urgent= */ true, directory -> createArchive(directory, /* lowPriority= */ false));
    }
    return options;
  }

  private void createArchive(Path directory, boolean lowPriority) throws IOException {
    ClassArchive creator =
        new ClassArchive(List.of("--class-path=" + workerJar), directory, trees, lowPriority);
    Path dump = directory.resolve("worker.jsa");
    creator.createArchive(dump, creator.recordClasses(CdsTrainingRun.class));
    file.replaceWith(dump);
    TuningCache.deleteOldest(cacheDirectory, "worker-[0-9a-f]{16}-[0-9a-f]+\\.jsa", MAX_FILE_COUNT);
  }

  @Override
  public void close() {
    archiver.close();
  }
}
