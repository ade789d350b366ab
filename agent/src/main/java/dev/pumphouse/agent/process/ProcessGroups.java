package dev.pumphouse.agent.process;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BooleanSupplier;

/** Linux: each worker and command leads a session and a process group, which a reaper watches. */
final class ProcessGroups implements ProcessTrees {
  /** When memory runs out the kernel takes the largest process, which could be the agent. */
  static final String OOM_SCORE = "1000";

  private static final int SIGKILL = 9;
  private static final int SIGTERM = 15;

  private interface Spawner {
    Process spawn() throws IOException;
  }

  private final Reaper reaper;
  private final OrphanProcessScanner orphanScanner;
  private final BooleanSupplier hasLibc;
  private final MemoryGuard memoryGuard;

  /** The processes that have not been swept. By identity, since ids are reused. */
  private final Set<Process> watchedProcesses = ConcurrentHashMap.newKeySet();

  private final ReadWriteLock closeLock = new ReentrantReadWriteLock();
  private boolean closed;

  /** {@code cgroupDirectory} is that of this process's control group, and need not exist. */
  ProcessGroups(Reaper reaper, BooleanSupplier hasLibc, Path cgroupDirectory) {
    this.reaper = reaper;
    this.orphanScanner = new OrphanProcessScanner(Reaper.toMarkerVariable(reaper.markerValue));
    this.hasLibc = hasLibc;
    this.memoryGuard = new MemoryGuard(cgroupDirectory, watchedProcesses, this::killTree);
    memoryGuard.startIfRequired();
  }

  /** User input reaches {@code script} only as arguments, which the script never evaluates. */
  static ProcessBuilder wrapInNewSession(String script, String name, ProcessBuilder process) {
    return prependToCommand(process, "setsid", "/bin/sh", "-c", script, name);
  }

  @CanIgnoreReturnValue
  static ProcessBuilder prependToCommand(ProcessBuilder process, String... prefix) {
    List<String> command = new ArrayList<>(List.of(prefix));
    command.addAll(process.command());
    return process.command(command);
  }

  @Override
  public SpawnedWorker startWorker(ProcessBuilder worker, Path stdout) throws IOException {
    Process process =
        spawnWatched(WorkerShell.wrapWorker(reaper.addMarkerVariable(worker), stdout)::start);
    return new SpawnedWorker(process, process.getInputStream(), process.getOutputStream());
  }

  @Override
  public Process startCommand(Invocation command) throws IOException {
    if (!hasLibc.getAsBoolean()) {
      return startCommand(command.toProcessBuilder());
    }
    Invocation marked = command.withVariable(Reaper.MARKER_VARIABLE, reaper.markerValue);
    return spawnWatched(() -> raiseOomScore(PosixSpawnProcess.start(marked)));
  }

  @Override
  public Process startCommand(ProcessBuilder command) throws IOException {
    return spawnWatched(
        () ->
            raiseOomScore(
                prependToCommand(reaper.addMarkerVariable(command), "setsid", "--").start()));
  }

  /** A process runs before the reaper watches it, so {@link #close} waits for this method. */
  private Process spawnWatched(Spawner spawner) throws IOException {
    closeLock.readLock().lock();
    try {
      if (closed) {
        throw new IOException("the agent is shutting down");
      }
      Process process = spawner.spawn();
      orphanScanner.forgetSession(process.pid());
      watchedProcesses.add(process);
      reaper.watchGroup(process.pid());
      return process;
    } finally {
      closeLock.readLock().unlock();
    }
  }

  private static Process raiseOomScore(Process process) {
    try (OutputStream score = new FileOutputStream("/proc/" + process.pid() + "/oom_score_adj")) {
      score.write(OOM_SCORE.getBytes(US_ASCII));
    } catch (IOException e) {
      // The process has ended already, or runs as another user.
    }
    return process;
  }

  @Override
  public void terminateTree(Process root) {
    List<ProcessHandle> outsideGroup = listOrphans(root);
    signalGroup(root, SIGTERM);
    outsideGroup.forEach(ProcessHandle::destroy);
  }

  @Override
  public void killTree(Process root) {
    // The group misses a child that has made a session of its own.
    List<ProcessHandle> tree = PortableProcessTrees.listTree(root);
    signalGroup(root, SIGKILL);
    tree.forEach(ProcessHandle::destroyForcibly);
    listOrphans(root).forEach(ProcessHandle::destroyForcibly);
  }

  private void signalGroup(Process root, int signal) {
    if (root instanceof PosixSpawnProcess leader) {
      leader.signalGroup(signal);
    } else if (watchedProcesses.contains(root)) {
      reaper.signalGroup(signal, root.pid());
    }
  }

  /** Empty once {@code root} has been swept, since its session id may then be reused. */
  private List<ProcessHandle> listOrphans(Process root) {
    List<ProcessHandle> found = OrphanProcessScanner.listOrphans(root.pid());
    return watchedProcesses.contains(root) ? found : List.of();
  }

  @Override
  public boolean hasSurvivors(Process root) {
    return OrphanProcessScanner.hasMembers(root.pid());
  }

  @Override
  public void sweepTree(Process root) {
    if (!watchedProcesses.remove(root)) {
      return;
    }
    try {
      orphanScanner.scheduleKill(root.pid());
    } finally {
      if (root instanceof PosixSpawnProcess leader) {
        leader.signalGroup(SIGKILL);
        reaper.unwatchGroup(root.pid());
        leader.waitFor();
        leader.reap();
      } else {
        reaper.sweepGroup(root.pid());
      }
    }
  }

  @Override
  public long getResidentBytes(Process process) {
    try {
      return Files.readAllLines(Path.of("/proc", Long.toString(process.pid()), "status")).stream()
          .filter(line -> line.startsWith("VmRSS:"))
          .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
          .sum();
    } catch (IOException ended) {
      return 0;
    }
  }

  @Override
  public void lockDirectories() {
    reaper.lockDirectories();
  }

  @Override
  public void close() {
    memoryGuard.stop();
    closeLock.writeLock().lock();
    try {
      closed = true;
    } finally {
      closeLock.writeLock().unlock();
    }
    orphanScanner.killOrphans();
    reaper.close();
  }
}
