package dev.pumphouse.bench.chaos;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Applies faults to a cluster, and ends pauses and link cuts when they are due. Not thread-safe.
 */
final class FaultInjector {
  private final ChaosCluster cluster;
  private final Path logFile;

  /** When each fault ends, in {@link System#nanoTime}. Overlapping faults end with the later. */
  private final Map<ProcessHandle, Long> pauseDeadlines = new HashMap<>();

  private final Map<Proxy, Long> cutDeadlines = new HashMap<>();

  FaultInjector(ChaosCluster cluster, Path logFile) {
    this.cluster = cluster;
    this.logFile = logFile;
  }

  /** Returns false, having done nothing, if {@code fault} has no target at the moment. */
  boolean tryInjectFault(Fault fault) throws IOException, InterruptedException {
    cluster.recordDescendants();
    long deadlineNanos = System.nanoTime() + MILLISECONDS.toNanos(fault.durationMillis());
    if (fault.kind().target == Fault.Target.WORKER) {
      List<ProcessHandle> workers = cluster.listWorkers();
      if (workers.isEmpty()) {
        return false;
      }
      ProcessHandle worker = chooseTarget(workers, fault);
      logFault(fault, "process " + worker.pid());
      return fault.kind().action == Fault.Action.KILL
          ? worker.destroyForcibly()
          : pauseProcess(worker, deadlineNanos);
    }
    Node node =
        switch (fault.kind().target) {
          case COORDINATOR -> chooseTarget(cluster.coordinators, fault);
          case AGENT -> chooseTarget(cluster.agents, fault);
          default -> cluster.getClient();
        };
    // A coordinator that cannot reach its database while it starts exits, by design.
    if (fault.kind().cutsDatabaseLink()
        ? !ChaosCluster.isListening(node)
        : fault.kind() == Fault.Kind.KILL_COORDINATOR
            && node.links.stream().anyMatch(cutDeadlines::containsKey)) {
      return false;
    }
    logFault(fault, node.toString());
    switch (fault.kind().action) {
      case KILL -> node.killAndRestart();
      case PAUSE ->
          Checks.checkState(
              pauseProcess(node.getProcess().toHandle(), deadlineNanos), node + " has exited");
      case DISCONNECT -> cutLinks(node, Proxy.Mode.DISCONNECT, deadlineNanos);
      case DROP_BYTES -> cutLinks(node, Proxy.Mode.DROP_ALL, deadlineNanos);
    }
    return true;
  }

  private static <T> T chooseTarget(List<T> candidates, Fault fault) {
    return candidates.get(fault.choice() % candidates.size());
  }

  private void logFault(Fault fault, String target) throws IOException {
    Files.writeString(logFile, Instant.now() + " " + target + " " + fault + "\n", CREATE, APPEND);
  }

  private boolean pauseProcess(ProcessHandle process, long deadlineNanos)
      throws IOException, InterruptedException {
    pauseDeadlines.merge(process, deadlineNanos, Math::max);
    return sendSignal(process, "STOP");
  }

  private void cutLinks(Node node, Proxy.Mode mode, long deadlineNanos) {
    for (Proxy link : node.links) {
      link.setMode(mode);
      cutDeadlines.merge(link, deadlineNanos, Math::max);
    }
  }

  void endExpiredFaults() throws IOException, InterruptedException {
    for (ProcessHandle process : removeExpiredKeys(pauseDeadlines)) {
      sendSignal(process, "CONT");
    }
    removeExpiredKeys(cutDeadlines).forEach(link -> link.setMode(Proxy.Mode.FORWARD));
  }

  private static <T> List<T> removeExpiredKeys(Map<T, Long> deadlines) {
    long nowNanos = System.nanoTime();
    List<T> expired =
        deadlines.entrySet().stream()
            .filter(entry -> entry.getValue() <= nowNanos)
            .map(Map.Entry::getKey)
            .toList();
    expired.forEach(deadlines::remove);
    return expired;
  }

  /** Returns false if {@code process} has exited. isAlive also detects a reused process id. */
  private static boolean sendSignal(ProcessHandle process, String signal)
      throws IOException, InterruptedException {
    return process.isAlive()
        && new ProcessBuilder("sh", "-c", "kill -s " + signal + " " + process.pid())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start()
                .waitFor()
            == 0;
  }
}
