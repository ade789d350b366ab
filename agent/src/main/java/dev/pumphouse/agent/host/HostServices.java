package dev.pumphouse.agent.host;

import dev.pumphouse.agent.code.CodeCache;
import dev.pumphouse.agent.code.ScriptCompiler;
import dev.pumphouse.agent.process.ProcessTrees;
import dev.pumphouse.agent.process.WorkerJvm;
import dev.pumphouse.agent.tuning.WorkerTuner;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.worker.attempt.AttemptStartFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The agent's directories, processes and compiler. They are thread-safe, and may block. */
public final class HostServices implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HostServices.class);

  public final Path workDirectory;
  public final Path scratchRoot;
  public final ProcessTrees processTrees;
  public final WorkerJvm workerJvm;
  public final WorkerTuner tuner;
  public final CodeCache codeCache;
  public final ScriptCompiler compiler;
  public final BackgroundThreads threads;

  /** The path of {@link #attemptStarts}, or empty if no successor would read it. */
  public final String attemptStartPath;

  public final AttemptStartFile attemptStarts = new AttemptStartFile();
  private final AgentDirectories directories;

  /** {@code agentId} marks the agent's processes. */
  public HostServices(
      AgentDirectories directories,
      String agentId,
      String attemptStartPath,
      int slotCount,
      List<String> workerJvmOptions,
      CodeCache.Downloader downloader)
      throws IOException {
    this.directories = directories;
    this.attemptStartPath = attemptStartPath;
    workDirectory = directories.work;
    scratchRoot = directories.scratch;
    codeCache = new CodeCache(directories.code, downloader);
    processTrees =
        ProcessTrees.create(
            directories.cleanup, agentId, List.of(directories.data, directories.cache));
    processTrees.lockDirectories();
    workerJvm = new WorkerJvm(directories.cache, workDirectory, slotCount, workerJvmOptions);
    tuner = new WorkerTuner(workerJvm, directories.cache, workDirectory, slotCount, processTrees);
    attemptStarts.open(attemptStartPath);
    compiler = new ScriptCompiler(workerJvm.getJar(), codeCache, this::restoreFiles);
    threads = new BackgroundThreads(Threads.createFactory("agent"));
  }

  /** Creates the agent's directories and the worker's jar again, if they have been deleted. */
  public synchronized void restoreFiles() throws IOException {
    if (directories.restoreMissing()) {
      LOG.warn("A directory of the agent was deleted, and has been created again");
      processTrees.lockDirectories();
    }
    workerJvm.restoreJar();
  }

  /** Logs a failure instead of throwing. */
  public static void tryDeleteTree(Path path) {
    try {
      FileOperations.deleteTree(path);
    } catch (IOException e) {
      LOG.warn("Cannot delete {}: {}", path, FileOperations.describeError(e));
    }
  }

  @Override
  public void close() {
    threads.close();
    compiler.close();
    tuner.close();
    processTrees.close();
    try {
      attemptStarts.close();
    } catch (IOException e) {
      LOG.warn("Cannot close {}: {}", attemptStartPath, FileOperations.describeError(e));
    }
    tryDeleteTree(directories.cleanup);
  }
}
