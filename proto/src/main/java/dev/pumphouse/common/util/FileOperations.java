package dev.pumphouse.common.util;

import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;

/** The file operations that coordinators and agents both need. */
public final class FileOperations {
  /**
   * Matches the name of the temporary file that {@link #replaceAtomically} leaves if the process
   * dies.
   */
  public static final String PARTIAL_NAME_REGEX = "\\.\\d+\\.partial";

  @FunctionalInterface
  public interface FileWriteAction {
    void write(Path partial) throws IOException;
  }

  private FileOperations() {}

  /** Writes a temporary file that only its owner can read, and renames it to {@code file}. */
  public static void replaceAtomically(Path file, FileWriteAction writeAction) throws IOException {
    Path partial = Files.createTempFile(file.toAbsolutePath().getParent(), ".", ".partial");
    try {
      writeAction.write(partial);
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /** Creates {@code directory}, accessible only to its owner, unless it already exists. */
  public static Path createPrivateDirectory(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Files.createDirectories(directory);
      if (directory.getFileSystem().supportedFileAttributeViews().contains("posix")) {
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
      }
    }
    return directory;
  }

  /**
   * Deletes {@code path} recursively, including read-only directories. Follows no symbolic link.
   */
  public static void deleteTree(Path path) throws IOException {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      File directory = path.toFile();
      var unused =
          directory.setWritable(true)
              && directory.setReadable(true)
              && directory.setExecutable(true);
      try (DirectoryStream<Path> children = Files.newDirectoryStream(path)) {
        for (Path child : children) {
          deleteTree(child);
        }
      } catch (NoSuchFileException deletedMeanwhile) {
        return;
      }
    }
    try {
      Files.deleteIfExists(path);
    } catch (AccessDeniedException e) {
      if (File.separatorChar == '/'
          || Files.isSymbolicLink(path)
          || !path.toFile().setWritable(true)) {
        throw e;
      }
      Files.deleteIfExists(path); // Windows does not delete a read-only file.
    }
  }

  /** Describes {@code e}. The JDK's messages for common errors give the path but not the reason. */
  public static String describeError(IOException e) {
    if (e instanceof FileSystemException fileSystemError && fileSystemError.getReason() == null) {
      String reason =
          e instanceof NoSuchFileException
              ? "no such file or directory"
              : e instanceof AccessDeniedException
                  ? "permission denied"
                  : e instanceof FileAlreadyExistsException
                      ? "file already exists"
                      : e.getClass().getSimpleName();
      return reason + " (" + fileSystemError.getFile() + ")";
    }
    return String.valueOf(e.getMessage());
  }
}
