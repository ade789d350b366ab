package dev.pumphouse.common.util;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Distinguishes what Pumphouse created in a data directory from the user's files, which it never
 * deletes or overwrites. A directory is owned if it has the marker file. The user may add files to
 * an owned directory that outlives its process, so callers delete from it only by name pattern.
 */
public final class FileOwnership {
  private static final String MARKER = ".pumphouse-owned";
  private static final int MAX_CHECKED_BYTES = 4096;

  private FileOwnership() {}

  /**
   * Returns an owned directory, creating it if needed: {@code preferred} or, if the user has that
   * name, a sibling with the prefix "pumphouse-". The caller must hold the {@link DirectoryLock}.
   */
  public static Path claimDirectory(Path preferred) throws IOException {
    if (!Files.exists(preferred, NOFOLLOW_LINKS)) {
      return addMarker(FileOperations.createPrivateDirectory(preferred));
    }
    return hasMarker(preferred)
        ? preferred
        : claimDirectory(preferred.resolveSibling("pumphouse-" + preferred.getFileName()));
  }

  /**
   * Returns a directory to add uniquely named entries to: {@code preferred}, even if it is the
   * user's, unless that name is taken by something other than a writable directory.
   */
  public static Path shareDirectory(Path preferred) throws IOException {
    boolean usable =
        !Files.exists(preferred, NOFOLLOW_LINKS)
            || (Files.isDirectory(preferred) && Files.isWritable(preferred));
    return usable ? FileOperations.createPrivateDirectory(preferred) : claimDirectory(preferred);
  }

  /**
   * Creates an owned directory in {@code parent} for the lifetime of one process, and deletes those
   * that earlier processes left. The caller must hold the {@link DirectoryLock}.
   *
   * @param deleter deletes a directory tree
   */
  public static Path replaceTemporaryDirectory(Path parent, String prefix, Consumer<Path> deleter)
      throws IOException {
    listMatching(parent, prefix + "\\d+").stream()
        .filter(path -> Files.isDirectory(path, NOFOLLOW_LINKS) && hasMarker(path))
        .forEach(deleter);
    return addMarker(Files.createTempDirectory(parent, prefix));
  }

  /**
   * Creates a directory again that this process owned, if it or its marker has been deleted.
   * Returns whether that was so.
   */
  public static boolean restoreDirectory(Path directory) throws IOException {
    if (hasMarker(directory)) {
      return false;
    }
    addMarker(FileOperations.createPrivateDirectory(directory));
    return true;
  }

  /** The entries of {@code directory} whose whole name matches {@code nameRegex}. */
  public static List<Path> listMatching(Path directory, String nameRegex) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.filter(path -> path.getFileName().toString().matches(nameRegex)).toList();
    }
  }

  /** Deletes the files that {@link #listMatching} returns. */
  public static void deleteMatching(Path directory, String nameRegex) throws IOException {
    for (Path file : listMatching(directory, nameRegex)) {
      Files.delete(file);
    }
  }

  /**
   * Throws unless {@code file} is missing or is a regular file that Pumphouse wrote: its first 4
   * KiB match {@code contentRegex}, or it has only zero bytes or none, as after a power failure.
   */
  public static void checkOverwritable(Path file, String contentRegex) throws IOException {
    if (Files.isRegularFile(file, NOFOLLOW_LINKS)) {
      try (InputStream in = Files.newInputStream(file)) {
        String content = new String(in.readNBytes(MAX_CHECKED_BYTES), ISO_8859_1);
        if (content.matches(contentRegex) || content.matches("\\x00*")) {
          return;
        }
      }
    }
    if (Files.exists(file, NOFOLLOW_LINKS)) {
      throw new IOException(
          file + " was not written by Pumphouse: move it, or use another directory");
    }
  }

  /** Whether Pumphouse created {@code directory}. */
  public static boolean hasMarker(Path directory) {
    return Files.isRegularFile(directory.resolve(MARKER), NOFOLLOW_LINKS);
  }

  private static Path addMarker(Path directory) throws IOException {
    Files.createFile(directory.resolve(MARKER));
    return directory;
  }
}
