package dev.pumphouse.common.util;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Finds a directory from which a native library can be loaded: writable, and not "noexec". */
public final class ExecutableDirectories {
  private ExecutableDirectories() {}

  /** Returns the first of {@code candidates} that {@link #allowsExecution}. */
  public static Optional<Path> find(List<Path> candidates) {
    return candidates.stream().filter(ExecutableDirectories::allowsExecution).findFirst();
  }

  /** Whether a file can be created in {@code directory}, and executed there. */
  public static boolean allowsExecution(Path directory) {
    try {
      Path probe = Files.createTempFile(directory, ".pumphouse", ".probe");
      try {
        return probe.toFile().setExecutable(true) && Files.isExecutable(probe);
      } finally {
        Files.delete(probe);
      }
    } catch (IOException e) {
      return false;
    }
  }
}
