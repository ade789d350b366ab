package dev.pumphouse.agent.process;

import dev.pumphouse.common.util.ByteText;
import dev.pumphouse.common.util.StartupEnvironment;
import dev.pumphouse.common.util.Threads;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** Starts processes so that each can be killed with all its descendants. Thread-safe. */
public interface ProcessTrees extends AutoCloseable {
  /**
   * {@code cleanupDirectory} is deleted, where that is possible, even if this process is killed.
   */
  static ProcessTrees create(Path cleanupDirectory) throws IOException {
    return create(cleanupDirectory, UUID.randomUUID().toString(), List.of());
  }

  /**
   * Like {@link #create(Path)}, for an agent.
   *
   * @param marker a unique value by which {@link #killMarkedProcesses} finds the processes
   * @param lockedDirectories the directories for {@link #lockDirectories}
   */
  static ProcessTrees create(Path cleanupDirectory, String marker, List<Path> lockedDirectories)
      throws IOException {
    return isLinux()
        ? new ProcessGroups(
            new Reaper(cleanupDirectory, marker, lockedDirectories),
            () -> Libc.AVAILABLE,
            MemoryGuard.findCgroup())
        : new PortableProcessTrees();
  }

  /** Kills what a dead agent has left running, in case its reaper was killed too. Only on Linux. */
  static void killMarkedProcesses(String marker) {
    OrphanProcessScanner.killMarkedProcesses(Reaper.toMarkerVariable(marker));
  }

  /** Loads the native library in the background. Loading would delay the first command by 0.1 s. */
  static void preloadForCommands() {
    if (isLinux()) {
      Threads.start("preload", Libc::loadLibrary);
    }
  }

  static boolean isLinux() {
    return System.getProperty("os.name").equals("Linux");
  }

  /**
   * Descriptor 1 appends to the file {@code stdout}, and descriptor 0 is empty, so that neither the
   * JVM nor a task can corrupt the pipe.
   */
  SpawnedWorker startWorker(ProcessBuilder worker, Path stdout) throws IOException;

  /** Starts a user's command, with a pipe for each of its three streams. */
  Process startCommand(Invocation command) throws IOException;

  /** Starts one of our own tools, as the JDK does. */
  Process startCommand(ProcessBuilder command) throws IOException;

  /** Sends SIGTERM to the tree. */
  void terminateTree(Process root);

  void killTree(Process root);

  /** Whether any process of a tree whose root has ended is still running. */
  boolean hasSurvivors(Process root);

  /** Kills the remaining processes of a tree whose root has ended, and stops watching the tree. */
  void sweepTree(Process root);

  /** Zero if unknown. */
  long getResidentBytes(Process process);

  /** Keeps {@code systemd-tmpfiles} out of the directories. Call it again if one is recreated. */
  void lockDirectories();

  @Override
  void close();

  /**
   * Gives a child JVM this JVM's environment without Pumphouse's own settings, plus {@code
   * variables}, which are NAME=VALUE pairs in the form of {@link ByteText#toWire}. The child keeps
   * the launcher's locale.
   *
   * @throws UncheckedIOException if the JDK cannot pass the bytes of one of {@code variables}
   */
  static void setEnvironment(ProcessBuilder process, List<String> variables) {
    Map<String, String> added = new LinkedHashMap<>();
    StartupEnvironment.VARIABLES.forEach(
        (name, value) -> {
          // The launcher's shell drops these.
          if (!WorkerShell.isShellName(name) && JdkText.isPassable(name + "=" + value)) {
            added.put(name, value);
          }
        });
    added.keySet().removeIf(ProcessTrees::isOwnSetting);
    process.environment().keySet().removeIf(ProcessTrees::isOwnSetting);
    putVariables(added, variables);
    try {
      for (Map.Entry<String, String> variable : added.entrySet()) {
        JdkText.putVariable(process, variable.getKey(), variable.getValue());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  /** The {@link StartupEnvironment} without Pumphouse's own settings, plus {@code variables}. */
  static Map<String, String> createCommandEnvironment(List<String> variables) {
    Map<String, String> environment =
        File.separatorChar == '/'
            ? new LinkedHashMap<>()
            : new TreeMap<>(String.CASE_INSENSITIVE_ORDER); // Windows has "Path" for PATH.
    environment.putAll(StartupEnvironment.VARIABLES);
    environment.keySet().removeIf(ProcessTrees::isOwnSetting);
    putVariables(environment, variables);
    return environment;
  }

  private static boolean isOwnSetting(String name) {
    return name.startsWith("PUMPHOUSE_");
  }

  private static void putVariables(Map<String, String> environment, List<String> variables) {
    for (String wire : variables) {
      String variable = ByteText.fromWire(wire);
      int equals = Math.max(0, variable.indexOf('='));
      environment.put(variable.substring(0, equals), variable.substring(equals + 1));
    }
  }
}
