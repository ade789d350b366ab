package dev.pumphouse.coordinator.store.sql;

import dev.pumphouse.common.util.ErrorMessages;
import dev.pumphouse.common.util.ExecutableDirectories;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.coordinator.store.StoreException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.sqlite.SQLiteJDBCLoader;

/** Loads SQLite's native library, which the driver first extracts from its jar into a directory. */
final class SqliteLibrary {
  private static final String DIRECTORY_PROPERTY = "org.sqlite.tmpdir";

  private static boolean loaded;

  private SqliteLibrary() {}

  /** Falls back to {@code storeDirectory} and others if the temporary directory is "noexec". */
  static synchronized void load(Path storeDirectory) {
    if (loaded) {
      return;
    }
    Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
    List<Path> fallbacks =
        List.of(
            storeDirectory,
            Path.of("/var/tmp"),
            Path.of("/dev/shm"),
            Path.of(System.getProperty("user.home")));
    boolean usesDefault =
        System.getProperty(DIRECTORY_PROPERTY) != null
            || ExecutableDirectories.allowsExecution(temporary);
    Optional<Path> fallback =
        usesDefault ? Optional.empty() : ExecutableDirectories.find(fallbacks);
    try {
      // With no fallback, the driver may still find a library that is installed.
      loaded = fallback.isPresent() ? loadFrom(fallback.get()) : SQLiteJDBCLoader.initialize();
    } catch (Exception | LinkageError e) {
      String reason =
          usesDefault || fallback.isPresent()
              ? ErrorMessages.describeError(e)
              : temporary
                  + " and "
                  + fallbacks
                  + " are noexec or not writable: set the system property "
                  + DIRECTORY_PROPERTY
                  + " to another directory";
      throw new StoreException("cannot load SQLite's native library: " + reason, e);
    }
  }

  /** The library stays mapped after its file has been deleted. */
  private static boolean loadFrom(Path parent) throws Exception {
    Path directory = Files.createTempDirectory(parent, ".pumphouse-sqlite");
    System.setProperty(DIRECTORY_PROPERTY, directory.toString());
    try {
      return SQLiteJDBCLoader.initialize();
    } finally {
      System.clearProperty(DIRECTORY_PROPERTY);
      FileOperations.deleteTree(directory);
    }
  }
}
