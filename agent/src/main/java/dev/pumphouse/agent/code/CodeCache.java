package dev.pumphouse.agent.code;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pumphouse.common.util.ClassPathEntries;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.FileOwnership;
import dev.pumphouse.common.util.Sha256;
import dev.pumphouse.proto.WorkerProfile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The jars that clients have uploaded, as files named by their hash. Thread-safe. */
public final class CodeCache {
  private static final Logger LOG = LoggerFactory.getLogger(CodeCache.class);
  private static final Duration UNUSED_RETENTION = Duration.ofDays(1);

  /** Writes a blob into a file, with no timeout. */
  @FunctionalInterface
  public interface Downloader {
    void download(String name, Path file) throws IOException;
  }

  /** Tells whether a file has changed since its hash was checked. */
  public record FileStamp(long size, long modifiedNanos) {}

  private final class CachedJar {
    final String name;
    final Path file;
    @Nullable FileStamp verifiedStamp;
    volatile Instant usedAt = Instant.now();

    CachedJar(String name) {
      this.name = name;
      this.file = directory.resolve(name + ".jar");
    }

    synchronized Path ensureDownloaded(Downloader source) throws IOException {
      usedAt = Instant.now();
      FileStamp stamp = readStamp(file);
      if (stamp == null
          || (!stamp.equals(verifiedStamp) && !Sha256.computeHex(file).equals(name))) {
        FileOperations.replaceAtomically(
            file,
            partial -> {
              source.download(name, partial);
              if (!Sha256.computeHex(partial).equals(name)) {
                throw new IOException("the copy of jar " + name + " does not match its hash");
              }
            });
        stamp = readStamp(file);
      }
      verifiedStamp = stamp;
      return file;
    }

    synchronized void deleteIfUnusedSince(Instant cutoff) throws IOException {
      if (usedAt.isBefore(cutoff)) {
        Files.deleteIfExists(file);
        jars.remove(name);
      }
    }
  }

  private final Path directory;
  private final Downloader downloader;
  private final Map<String, CachedJar> jars = new ConcurrentHashMap<>();

  public CodeCache(Path directory, Downloader downloader) throws IOException {
    this.directory = Files.createDirectories(directory).toAbsolutePath();
    this.downloader = downloader;
    for (Path file : FileOwnership.listMatching(directory, "[0-9a-f]{64}\\.jar")) {
      jars.computeIfAbsent(file.getFileName().toString().replace(".jar", ""), CachedJar::new);
    }
    // Interrupted downloads leave these files.
    FileOwnership.deleteMatching(directory, FileOperations.PARTIAL_NAME_REGEX);
  }

  /**
   * The profile's class path on this host. Jars that are missing or corrupt are downloaded first.
   */
  public List<Path> resolveClassPath(WorkerProfile profile) throws IOException {
    List<Path> classPath = new ArrayList<>();
    for (String name : profile.getCodeList()) {
      if (!Sha256.isHexDigest(name)) {
        throw new IOException("\"" + name + "\" is not the name of a jar");
      }
      classPath.add(jars.computeIfAbsent(name, CachedJar::new).ensureDownloaded(downloader));
    }
    for (String entry : profile.getAgentClassPathList()) {
      classPath.addAll(ClassPathEntries.expandEntry(Path.of(profile.getDirectory()), entry));
    }
    return classPath;
  }

  /** Copies {@code jar} into the cache, unless it is there, and returns the verified copy. */
  public Path importJar(String name, Path jar) throws IOException {
    return jars.computeIfAbsent(name, CachedJar::new)
        .ensureDownloaded((unused, file) -> Files.copy(jar, file, REPLACE_EXISTING));
  }

  /** Equal lists mean that none of the files was modified in between. */
  public static List<Optional<FileStamp>> readStamps(List<Path> classPath) {
    return classPath.stream().map(file -> Optional.ofNullable(readStamp(file))).toList();
  }

  private static @Nullable FileStamp readStamp(Path file) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      return new FileStamp(attributes.size(), attributes.lastModifiedTime().to(NANOSECONDS));
    } catch (IOException missing) {
      return null;
    }
  }

  /** Deletes the jars that no worker has needed for a day. */
  public void deleteUnusedJars(Set<String> jarsInUse) {
    deleteUnusedJars(jarsInUse, Instant.now());
  }

  void deleteUnusedJars(Set<String> jarsInUse, Instant now) {
    Instant cutoff = now.minus(UNUSED_RETENTION);
    for (CachedJar jar : List.copyOf(jars.values())) {
      try {
        if (!jarsInUse.contains(jar.name)) {
          jar.deleteIfUnusedSince(cutoff);
        }
      } catch (IOException e) {
        LOG.warn("Cannot delete {}: {}", jar.file, FileOperations.describeError(e));
      }
    }
  }
}
