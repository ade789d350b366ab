package dev.pumphouse.agent.tuning;

import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.FileOwnership;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Bounds the cache directory, which has one entry for each build of an application. Agents may
 * share it, so an entry's modification time is both its last use and a lease on its jars.
 */
final class TuningCache {
  static final long MAX_BYTES = 1L << 30;
  static final int MAX_ENTRY_COUNT = 64;
  static final Duration LEASE = Duration.ofMinutes(10);

  private static final String ENTRY_PREFIX = "code-";

  private final Path directory;
  private final long maxBytes;

  TuningCache(Path directory, long maxBytes) {
    this.directory = directory;
    this.maxBytes = maxBytes;
  }

  /** {@code key} has 16 hexadecimal digits. The entry need not exist. */
  Path getEntry(String key) {
    return directory.resolve(ENTRY_PREFIX + key);
  }

  /** Creates {@code entry} unless it exists. */
  synchronized void ensureEntry(Path entry) throws IOException {
    if (Files.notExists(entry)) {
      reserveSpace(entry, 0);
      var unused = FileOwnership.claimDirectory(entry);
    }
    if (!FileOwnership.hasMarker(entry)) {
      throw new IOException(entry + " was not created by Pumphouse");
    }
  }

  /** Does nothing unless {@code entry} exists. */
  static void renewLease(Path entry) {
    var unused = entry.toFile().setLastModified(System.currentTimeMillis());
  }

  /**
   * Deletes the least recently used other entries until {@code entry} can grow by {@code
   * byteCount}. Throws if workers are using too many of them.
   */
  synchronized void reserveSpace(Path entry, long byteCount) throws IOException {
    List<Path> others =
        listOldestFirst(directory, ENTRY_PREFIX + "[0-9a-f]{16}").stream()
            .filter(other -> !other.equals(entry) && FileOwnership.hasMarker(other))
            .toList();
    long totalBytes = byteCount + countBytes(entry);
    if (totalBytes > maxBytes) {
      throw new IOException(totalBytes + " bytes exceed the cache's limit of " + maxBytes);
    }
    for (Path other : others) {
      totalBytes += countBytes(other);
    }
    int entryCount = others.size() + 1;
    for (Path other : others) {
      if ((totalBytes > maxBytes || entryCount > MAX_ENTRY_COUNT) && !isLeased(other)) {
        totalBytes -= countBytes(other);
        entryCount--;
        FileOperations.deleteTree(other);
      }
    }
    if (totalBytes > maxBytes || entryCount > MAX_ENTRY_COUNT) {
      throw new IOException("the cache " + directory + " is full of entries that are in use");
    }
  }

  /** A running worker needs nothing of an entry but its jars. */
  private static boolean isLeased(Path entry) {
    return Files.exists(entry.resolve(ArchivedCode.DIRECTORY_NAME))
        && System.currentTimeMillis() - entry.toFile().lastModified() < LEASE.toMillis();
  }

  private static long countBytes(Path entry) {
    try (Stream<Path> files = Files.walk(entry)) {
      return files.filter(Files::isRegularFile).mapToLong(file -> file.toFile().length()).sum();
    } catch (IOException | UncheckedIOException deleted) {
      return 0;
    }
  }

  /** Deletes the files whose names match {@code nameRegex}, but for the newest {@code maxCount}. */
  static void deleteOldest(Path directory, String nameRegex, int maxCount) throws IOException {
    List<Path> files = listOldestFirst(directory, nameRegex);
    for (Path file : files.subList(0, Math.max(0, files.size() - maxCount))) {
      Files.deleteIfExists(file);
    }
  }

  private static List<Path> listOldestFirst(Path directory, String nameRegex) throws IOException {
    // Each time is read once, since another agent may change it during the sort.
    return FileOwnership.listMatching(directory, nameRegex).stream()
        .map(path -> Map.entry(path, path.toFile().lastModified()))
        .sorted(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .toList();
  }
}
