package dev.pumphouse.agent.process;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Uses only the JDK, for systems other than Linux. A kill misses a process whose parent has ended,
 * and a command outlives a killed agent.
 */
final class PortableProcessTrees implements ProcessTrees {
  @Override
  public SpawnedWorker startWorker(ProcessBuilder worker, Path stdout) throws IOException {
    return WorkerSocket.startWorker(
        worker.redirectOutput(ProcessBuilder.Redirect.appendTo(stdout.toFile())));
  }

  @Override
  public Process startCommand(ProcessBuilder command) throws IOException {
    return command.start();
  }

  @Override
  public Process startCommand(Invocation command) throws IOException {
    return startCommand(command.toProcessBuilder());
  }

  @Override
  public void terminateTree(Process root) {
    listTree(root).forEach(ProcessHandle::destroy);
  }

  @Override
  public void killTree(Process root) {
    listTree(root).forEach(ProcessHandle::destroyForcibly);
  }

  /** Listed before any is signalled, since a dead parent has no descendants. */
  static List<ProcessHandle> listTree(Process root) {
    // Once the root has been waited for, its pid may have been reused.
    return ProcessHandle.of(root.pid()).filter(found -> root.isAlive()).stream()
        .flatMap(found -> Stream.concat(Stream.of(found), found.descendants()))
        .toList();
  }

  @Override
  public boolean hasSurvivors(Process root) {
    return false;
  }

  @Override
  public void sweepTree(Process root) {}

  @Override
  public long getResidentBytes(Process process) {
    return 0;
  }

  @Override
  public void lockDirectories() {}

  @Override
  public void close() {}
}
