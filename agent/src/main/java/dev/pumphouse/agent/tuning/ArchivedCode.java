package dev.pumphouse.agent.tuning;

import dev.pumphouse.agent.code.CodeCache;
import dev.pumphouse.agent.code.CodeLayout;
import dev.pumphouse.agent.process.ClassArchive;
import dev.pumphouse.worker.runtime.WorkerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * An application's code as its CDS archive needs it. A JVM accepts an archive only with jars of the
 * same paths and times, and an agent's own jars may be in a temporary directory. So the cache has
 * copies. Thread-safe.
 */
final class ArchivedCode {
  static final String DIRECTORY_NAME = "jars";

  private final Path directory;
  private volatile List<Path> copies = List.of();
  private List<Optional<CodeCache.FileStamp>> verifiedStamps = List.of();

  ArchivedCode(Path cacheEntry) {
    directory = cacheEntry.resolve(DIRECTORY_NAME);
  }

  /**
   * Returns the paths to use in place of {@code originals}, which are those of {@link
   * CodeLayout#arrangePaths}. Missing and damaged copies are written first.
   */
  synchronized Map<String, List<Path>> arrangePaths(Map<String, List<Path>> originals)
      throws IOException {
    Map<Path, Path> originalsByCopy = new LinkedHashMap<>();
    Map<String, List<Path>> arranged = new LinkedHashMap<>();
    for (Map.Entry<String, List<Path>> option : originals.entrySet()) {
      List<Path> paths = new ArrayList<>();
      for (Path original : option.getValue()) {
        if (!Files.isDirectory(original)) {
          // An automatic module is named after its file.
          Path copy =
              directory.resolve("" + originalsByCopy.size()).resolve(original.getFileName());
          originalsByCopy.put(copy, original);
          paths.add(copy);
        } else {
          paths.add(
              option.getKey().equals(CodeLayout.CLASS_PATH) ? hideFromCds(original) : original);
        }
      }
      arranged.put(option.getKey(), paths);
    }
    copies = List.copyOf(originalsByCopy.keySet());
    if (!verifiedStamps.equals(readStamps())) {
      for (Map.Entry<Path, Path> copy : originalsByCopy.entrySet()) {
        ensureCopy(copy.getValue(), copy.getKey());
      }
      verifiedStamps = readStamps();
    }
    return arranged;
  }

  /** Equal lists mean that no copy was modified in between. */
  List<Optional<CodeCache.FileStamp>> readStamps() {
    return CodeCache.readStamps(copies);
  }

  /**
   * CDS refuses every jar that follows a class directory, which is how most builds order a class
   * path. CDS skips a path that does not exist, however, while the class loader first makes the
   * path canonical and so finds the directory, in its proper order.
   */
  private static Path hideFromCds(Path classDirectory) {
    return classDirectory
        .resolveSibling(WorkerSettings.CLASS_PATH_DETOUR)
        .resolve(classDirectory.getFileName());
  }

  private static void ensureCopy(Path original, Path copy) throws IOException {
    if (Files.exists(copy)
        && Files.getLastModifiedTime(copy).equals(ClassArchive.JAR_TIME)
        && Files.mismatch(original, copy) < 0) {
      return;
    }
    Files.createDirectories(copy.resolveSibling(""));
    ClassArchive.writeJar(
        copy, partial -> Files.copy(original, partial, StandardCopyOption.REPLACE_EXISTING));
  }

  /** Returns how many bytes {@link #arrangePaths} would add to the cache. */
  long countMissingBytes(Map<String, List<Path>> originals) {
    return Files.exists(directory)
        ? 0
        : originals.values().stream()
            .flatMap(List::stream)
            .mapToLong(path -> path.toFile().length())
            .sum();
  }
}
