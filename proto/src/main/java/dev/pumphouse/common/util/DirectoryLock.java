package dev.pumphouse.common.util;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Exclusive use of a data directory, until {@link #close} or the end of the process.
 *
 * <p>A process loses its POSIX lock when it closes any descriptor of the locked file, so a second
 * caller in this JVM must be rejected before it opens that file. Each caller therefore locks a
 * guard file first. Only the guard's entry in the JVM's lock table matters: the table is keyed by
 * inode, covers all class loaders, and is unaffected when another descriptor is closed.
 */
public final class DirectoryLock implements Closeable {
  /** Another holder has the lock. */
  public static final class InUseException extends IOException {
    private static final long serialVersionUID = 1L;

    private InUseException(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }

  private final FileChannel guardFile;
  private final FileChannel lockFile;

  /**
   * Creates {@code directory} if it is missing, and locks it.
   *
   * @param role "coordinator" or "agent": one of each may use a directory
   */
  public static DirectoryLock acquire(Path directory, String role) throws IOException {
    return new DirectoryLock(directory, role);
  }

  private DirectoryLock(Path directory, String role) throws IOException {
    String conflictMessage = "another " + role + " is using " + directory;
    Path guardPath =
        FileOperations.createPrivateDirectory(directory).resolve("." + role + ".guard");
    guardFile = openLocked(guardPath, /* shared= */ true, conflictMessage);
    try {
      lockFile =
          openLocked(directory.resolve(role + ".lock"), /* shared= */ false, conflictMessage);
    } catch (IOException | RuntimeException e) {
      guardFile.close();
      throw e;
    }
  }

  private static FileChannel openLocked(Path file, boolean shared, String conflictMessage)
      throws IOException {
    FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE);
    boolean locked = false;
    try {
      locked = channel.tryLock(0, Long.MAX_VALUE, shared) != null;
    } catch (OverlappingFileLockException heldInThisJvm) {
      throw new InUseException(conflictMessage, heldInThisJvm);
    } finally {
      if (!locked) {
        channel.close();
      }
    }
    if (!locked) {
      throw new InUseException(conflictMessage, null);
    }
    return channel;
  }

  @Override
  public void close() throws IOException {
    try (guardFile) {
      lockFile.close();
    }
  }
}
