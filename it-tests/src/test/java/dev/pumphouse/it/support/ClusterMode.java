package dev.pumphouse.it.support;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The kind of cluster that a test's session uses. Behaviour must be the same in both modes. */
public enum ClusterMode {
  EMBEDDED,

  /** A coordinator process and two agent processes of five slots each, which all tests share. */
  NETWORK;

  private static final class SharedClusterHolder {
    static final RealCluster CLUSTER = startCluster();

    private static RealCluster startCluster() {
      try {
        Path directory =
            Files.createTempDirectory(Program.ROOT.resolve("it-tests/target"), "cluster");
        RealCluster cluster = new RealCluster(directory);
        Runtime.getRuntime().addShutdownHook(new Thread(cluster::close));
        cluster.startAgent("one", 5);
        cluster.startAgent("two", 5);
        return cluster;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /**
   * Returns the cluster of {@link #NETWORK}. A test that injects faults must start its own cluster.
   */
  public static RealCluster getSharedCluster() {
    return SharedClusterHolder.CLUSTER;
  }

  /** Returns a builder that uploads only {@link ClassPaths#getWorkerClassPath}. */
  public static PumphouseBuilder builder() {
    return Pumphouse.builder().classPath(ClassPaths.getWorkerClassPath());
  }

  public Pumphouse openSession(PumphouseBuilder builder) {
    return this == EMBEDDED ? builder.embedded() : getSharedCluster().connect(builder);
  }

  public Pumphouse openSession() {
    return openSession(builder());
  }

  /** Returns the process ids of this mode's live workers, of any session. */
  public List<Long> listWorkerPids() {
    Stream<ProcessHandle> agents =
        this == EMBEDDED
            ? Stream.of(ProcessHandle.current())
            : getSharedCluster().getAgents().stream().map(agent -> agent.getProcess().toHandle());
    return agents.flatMap(agent -> Processes.listWorkerPids(agent).stream()).toList();
  }
}
