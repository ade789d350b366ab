package dev.pumphouse.agent.tuning;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.agent.process.ClassArchive;
import dev.pumphouse.agent.process.ProcessTrees;
import dev.pumphouse.agent.process.WorkerJvm;
import dev.pumphouse.common.util.Sha256;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What the {@link TunedWorker}s of one agent share. Thread-safe. */
public final class WorkerTuner implements AutoCloseable {
  /** How often {@link #renewLeases} must be called. */
  public static final Duration LEASE_RENEWAL_INTERVAL = TuningCache.LEASE.dividedBy(10);

  /** An application that has ended by then could not have finished an archive. */
  private static final Duration APPLICATION_ARCHIVE_DELAY = Duration.ofSeconds(1);

  /** A shorter job starts too few workers to repay the archive, or else makes it urgent. */
  private static final Duration BASE_ARCHIVE_DELAY = Duration.ofSeconds(15);

  final WorkerJvm jvm;
  final int slotCount;

  final BaseArchive baseArchive;

  /** The workers whose class path is in the cache, each with its entry. */
  final Map<TunedWorker, Path> leasedEntries = new ConcurrentHashMap<>();

  private final ProcessTrees trees;
  private final TuningCache cache;
  private final Archiver applicationArchiver;

  private final Map<String, CodeProfile> profiles = new LruMap<>(TuningCache.MAX_ENTRY_COUNT);

  /** {@code cacheDirectory} may be shared with other agents, and {@code workDirectory} is not. */
  public WorkerTuner(
      WorkerJvm jvm, Path cacheDirectory, Path workDirectory, int slotCount, ProcessTrees trees) {
    this.jvm = jvm;
    this.slotCount = slotCount;
    Path directory = cacheDirectory.toAbsolutePath();
    this.trees = trees;
    cache = new TuningCache(directory, TuningCache.MAX_BYTES);
    baseArchive =
        new BaseArchive(
            computeKey(List.of()),
            jvm.getJar(),
            directory,
            new Archiver(workDirectory, BASE_ARCHIVE_DELAY),
            trees);
    applicationArchiver = new Archiver(workDirectory, APPLICATION_ARCHIVE_DELAY);
  }

  /** A JVM accepts only an archive from the same build of the JDK, for the same jars. */
  private String computeKey(List<?> parts) {
    String text =
        List.of(
                ClassArchive.JAVA_EXECUTABLE,
                System.getProperty("java.vm.version"),
                jvm.getJar(),
                parts)
            .toString();
    return Sha256.computeHex(text.getBytes(UTF_8)).substring(0, 16);
  }

  /** See {@link BaseArchive#createWhenIdle}. */
  public void ensureBaseArchive() {
    baseArchive.createWhenIdle();
  }

  /** Returns the profile of the code in {@code inputs}, from the cache if that has one. */
  synchronized CodeProfile getProfile(ApplicationArchive.Inputs inputs) throws IOException {
    List<String> entries =
        inputs.profile().getCodeEntriesList().stream()
            .map(
                entry ->
                    entry.getOption()
                        + entry.getName()
                        + entry.getFileName()
                        + entry.getDirectory())
            .toList();
    String key =
        computeKey(
            List.of(
                inputs.profile().getCodeList(),
                entries,
                inputs.profile().getRootModulesList(),
                inputs.jvmOptions()));
    CodeProfile profile = profiles.get(key);
    if (profile == null) {
      profile = new CodeProfile(cache, key);
      profiles.put(key, profile);
      // An earlier run may have ended before it could archive what it had recorded.
      requestArchive(profile.archive, inputs, ApplicationArchive.Need.EVENTUAL);
    }
    return profile;
  }

  void requestArchive(
      ApplicationArchive archive, ApplicationArchive.Inputs inputs, ApplicationArchive.Need need) {
    boolean urgent = need == ApplicationArchive.Need.URGENT;
    if (need != ApplicationArchive.Need.NONE) {
      applicationArchiver.offerJob(
          urgent,
          directory -> {
            if (archive.isOutdated()) {
              archive.createArchive(inputs, directory, trees, /* lowPriority= */ !urgent);
            }
          });
    }
  }

  /** Keeps other agents from evicting the jars that this agent's workers use. */
  public void renewLeases() {
    leasedEntries.values().stream().distinct().forEach(TuningCache::renewLease);
  }

  /** Cancels the creation of archives. */
  @Override
  public void close() {
    baseArchive.close();
    applicationArchiver.close();
  }
}
