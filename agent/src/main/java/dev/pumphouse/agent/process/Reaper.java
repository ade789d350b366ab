package dev.pumphouse.agent.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One small shell that signals process groups, which the JDK cannot. When its pipe closes, as it
 * does however this process ends, the shell kills every watched group, the orphan processes of
 * their sessions, and every process with the marker variable.
 */
final class Reaper implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Reaper.class);
  static final String MARKER_VARIABLE = "PUMPHOUSE_MARK";

  /**
   * A process that has only just started leads no group yet, so it is also signalled by its id. One
   * that was starting as the agent died shows its marker variable only later, hence the second
   * scan.
   */
  private static final String SCRIPT =
      """
      trap '' HUP INT TERM
      directory=$1 marker=$2 groups=' ' closed=
      shift 2
      # systemd-tmpfiles skips a directory that has a BSD lock, which the JDK cannot take.
      lock_directories() {
        descriptor=3
        for locked in "$@"; do
          eval "command exec $descriptor<\\"\\$locked\\"" && flock -sn "$descriptor"
          descriptor=$((descriptor + 1))
        done
      }
      kill_marked() {
        for file in $(grep -lsF "$marker" /proc/[0-9]*/environ); do
          file=${file%/environ}
          kill -KILL "${file#/proc/}" "-${file#/proc/}"
        done
      }
      while read -r action pid; do
        case $action in
          watch) groups="$groups$pid " ;;
          unwatch) case $groups in *" $pid "*) groups="${groups%% $pid *} ${groups#* $pid }" ;; esac ;;
          sweep) kill -KILL "-$pid" ;;
          lock) lock_directories "$@" ;;
          close) closed=yes ;;
          *) kill "-$action" "-$pid" || kill "-$action" "$pid" ;;
        esac
      done
      for pid in $groups; do kill -KILL "$pid" "-$pid"; done
      kill_marked
      [ "$groups" = ' ' ] || for process in /proc/[0-9]*; do
        read -r stat <"$process/stat" || continue
        set -- ${stat##*) }
        case $groups in *" $4 "*) kill -KILL "-$3" ;; esac
      done
      # The links of WorkerTempDirectory. $directory is the work directory, or the data directory.
      for link in "$directory"/worker-*.rmdir "$directory"/work/*/worker-*.rmdir; do
        [ -L "$link" ] && target=$(readlink "$link") || continue
        if [ -L "${link%.rmdir}.delete" ]; then rm -rf -- "$target"; else rmdir -- "$target"; fi
      done
      rm -rf -- "$directory"
      [ -n "$closed" ] || { sleep 1; kill_marked; }
      """;

  private final ProcessBuilder shellCommand;
  final String markerValue;
  private final Set<Long> watchedGroups = new HashSet<>();
  private Process shell;
  private boolean closed;

  /** The shell deletes {@code cleanupDirectory} before it exits. */
  Reaper(Path cleanupDirectory, String markerValue, List<Path> lockedDirectories)
      throws IOException {
    this.markerValue = markerValue;
    this.shellCommand = buildShellCommand(cleanupDirectory, lockedDirectories);
    this.shell = shellCommand.start();
  }

  static String toMarkerVariable(String markerValue) {
    return MARKER_VARIABLE + "=" + markerValue;
  }

  private ProcessBuilder buildShellCommand(Path cleanupDirectory, List<Path> lockedDirectories) {
    ProcessBuilder builder =
        new ProcessBuilder(cleanupDirectory.toString(), toMarkerVariable(markerValue));
    lockedDirectories.forEach(directory -> builder.command().add(directory.toString()));
    builder.environment().keySet().retainAll(Set.of("PATH"));
    return ProcessGroups.wrapInNewSession(SCRIPT, "pumphouse-reaper", builder)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .redirectError(ProcessBuilder.Redirect.DISCARD);
  }

  /**
   * The marker variable identifies a daemon that has left its session, and a process not yet
   * watched.
   */
  ProcessBuilder addMarkerVariable(ProcessBuilder process) {
    process.environment().put(MARKER_VARIABLE, markerValue);
    return process;
  }

  synchronized void lockDirectories() {
    sendCommand("lock", 0);
  }

  synchronized void watchGroup(long group) {
    sendCommand("watch", group);
    watchedGroups.add(group);
  }

  /** Ignores an unwatched group, whose id may have been reused. */
  synchronized void signalGroup(int signal, long group) {
    if (watchedGroups.contains(group)) {
      sendCommand(Integer.toString(signal), group);
    }
  }

  /** Kills the remaining processes of a group whose leader has ended, and unwatches the group. */
  synchronized void sweepGroup(long group) {
    sendCommand("sweep", group);
    unwatchGroup(group);
  }

  synchronized void unwatchGroup(long group) {
    watchedGroups.remove(group);
    sendCommand("unwatch", group);
  }

  private void sendCommand(String command, long pid) {
    if (closed) {
      return;
    }
    try {
      try {
        writeCommand(command, pid);
      } catch (IOException shellWasKilled) {
        shell = shellCommand.start();
        writeCommand("lock", 0);
        for (long group : watchedGroups) {
          writeCommand("watch", group);
        }
        writeCommand(command, pid);
      }
    } catch (IOException | OutOfMemoryError e) { // The JDK starts a thread for each process.
      LOG.error("Cannot signal process group {}: {}", pid, e.getMessage());
    }
  }

  private void writeCommand(String command, long pid) throws IOException {
    shell.getOutputStream().write((command + " " + pid + "\n").getBytes(UTF_8));
    shell.getOutputStream().flush();
  }

  @Override
  public synchronized void close() {
    sendCommand("close", 0);
    closed = true;
    try {
      shell.getOutputStream().close();
      shell.waitFor(5, SECONDS);
    } catch (IOException e) {
      LOG.warn("The reaper had already ended: {}", e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
