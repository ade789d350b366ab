package dev.pumphouse.agent.tuning;

import dev.pumphouse.agent.code.CodeCache;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.FileOwnership;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/**
 * A cached CDS archive, whose name ends in its checksum. A JVM checks only an archive's header, and
 * may crash or compute wrongly on a damaged body. Thread-safe, and agents may share the directory.
 */
final class ArchiveFile {
  private final Path directory;
  private final String namePrefix;
  private Optional<Path> verifiedFile = Optional.empty();
  private List<Optional<CodeCache.FileStamp>> verifiedStamp = List.of();

  ArchiveFile(Path directory, String namePrefix) {
    this.directory = directory;
    this.namePrefix = namePrefix;
  }

  /** Returns the archive if there is an intact one, and deletes a damaged one. */
  synchronized Optional<Path> findIntactFile() {
    if (verifiedFile.isPresent() && verifiedStamp.equals(readStamp(verifiedFile.get()))) {
      return verifiedFile;
    }
    verifiedFile = Optional.empty();
    try {
      for (Path file : listFiles()) {
        verifiedStamp = readStamp(file);
        if (file.equals(computePath(file))) {
          verifiedFile = Optional.of(file);
          break;
        }
        Files.delete(file);
      }
    } catch (IOException e) {
      // The directory does not exist yet, or another agent has just replaced the archive.
    }
    return verifiedFile;
  }

  /**
   * Replaces the archive with a copy of {@code dump}. A JVM that uses the old one is unaffected.
   */
  void replaceWith(Path dump) throws IOException {
    Path file = computePath(dump);
    FileOperations.replaceAtomically(
        file, partial -> Files.copy(dump, partial, StandardCopyOption.REPLACE_EXISTING));
    for (Path other : listFiles()) {
      if (!other.equals(file)) {
        Files.deleteIfExists(other);
      }
    }
  }

  private List<Path> listFiles() throws IOException {
    return FileOwnership.listMatching(directory, namePrefix + "-[0-9a-f]{8}\\.jsa");
  }

  private static List<Optional<CodeCache.FileStamp>> readStamp(Path file) {
    return CodeCache.readStamps(List.of(file));
  }

  private Path computePath(Path content) throws IOException {
    try (CheckedInputStream in =
        new CheckedInputStream(Files.newInputStream(content), new CRC32())) {
      in.transferTo(OutputStream.nullOutputStream());
      String checksum = HexFormat.of().toHexDigits((int) in.getChecksum().getValue());
      return directory.resolve(namePrefix + "-" + checksum + ".jsa");
    }
  }
}
