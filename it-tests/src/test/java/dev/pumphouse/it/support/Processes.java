package dev.pumphouse.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;

/** Inspects and signals the processes that a test has started, directly or indirectly. */
public final class Processes {
  private Processes() {}

  /** Returns false for a zombie, which has exited and only waits to be reaped. */
  public static boolean isRunning(long pid) {
    try {
      String stat = Files.readString(Path.of("/proc/" + pid + "/stat"));
      return stat.charAt(stat.lastIndexOf(')') + 2) != 'Z';
    } catch (IOException exited) {
      return false;
    }
  }

  public static void awaitExit(Collection<Long> pids) {
    Wait.until(
        "processes " + pids + " to exit", () -> pids.stream().noneMatch(Processes::isRunning));
  }

  /** Returns the process ids of the worker JVMs that are children of {@code parent}. */
  public static List<Long> listWorkerPids(ProcessHandle parent) {
    return parent
        .children()
        .map(ProcessHandle::pid)
        .filter(pid -> readCommandLine(pid).contains("dev.pumphouse.worker.runtime.WorkerMain"))
        .toList();
  }

  /** Returns the arguments separated by spaces, or an empty string if the process has exited. */
  public static String readCommandLine(long pid) {
    try {
      return new String(Files.readAllBytes(Path.of("/proc/" + pid + "/cmdline")), UTF_8)
          .replace('\0', ' ');
    } catch (IOException exited) {
      return "";
    }
  }

  public static void sendSignal(long pid, String signalName) {
    try {
      assertThat(
              new ProcessBuilder("sh", "-c", "kill -" + signalName + " " + pid)
                  .start()
                  .onExit()
                  .join()
                  .exitValue())
          .isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
