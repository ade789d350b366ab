package dev.pumphouse.worker.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.worker.pipe.AgentPipe;
import dev.pumphouse.worker.pipe.Frame;
import java.io.File;
import org.jspecify.annotations.Nullable;

/**
 * Tells the agent which entries of the worker's temporary directory belong to tasks that have
 * ended, so that it keeps them if it kills a later task. Only the task thread reports.
 */
final class TempFileReporter {
  /** Each change costs a listing of the directory, so a worker with more entries is replaced. */
  private static final int MAX_ENTRY_COUNT = 1024;

  /** More than the timestamp granularity of any file system. */
  private static final long BACKDATE_MILLIS = 10_000;

  private final AgentPipe agent;
  private @Nullable File directory;
  private long unchangedModifiedTime;
  private boolean hasEverChanged;

  TempFileReporter(AgentPipe agent) {
    this.agent = agent;
  }

  /** {@code path} is empty if the worker has no temporary directory of its own. */
  void useDirectory(String path) {
    if (!path.isEmpty()) {
      directory = new File(path);
      backdateDirectory(directory);
    }
  }

  /**
   * Reports the entries if they have changed. Until the directory's first change, the system call
   * is skipped if the task {@code wasInstant}.
   *
   * @return whether the worker can run another task
   */
  boolean reportEntries(boolean wasInstant) {
    if (directory == null
        || (wasInstant && !hasEverChanged)
        || directory.lastModified() == unchangedModifiedTime) {
      return true;
    }
    hasEverChanged = true;
    backdateDirectory(directory);
    String[] names = directory.list();
    if (names == null) {
      return false;
    }
    agent.send(
        new Frame(Frame.Type.TEMP_FILES, names.length, String.join("/", names).getBytes(UTF_8)));
    return names.length <= MAX_ENTRY_COUNT;
  }

  boolean wasDirectoryDeleted() {
    return directory != null && !directory.exists();
  }

  /** Without this, a change within the same tick of the file system's clock would go unnoticed. */
  private void backdateDirectory(File target) {
    boolean backdated = target.setLastModified(System.currentTimeMillis() - BACKDATE_MILLIS);
    unchangedModifiedTime = backdated ? target.lastModified() : -1;
  }
}
