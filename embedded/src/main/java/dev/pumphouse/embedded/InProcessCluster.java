package dev.pumphouse.embedded;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import dev.pumphouse.agent.Agent;
import dev.pumphouse.agent.AgentOptions;
import dev.pumphouse.agent.ManualAgent;
import dev.pumphouse.client.spi.EmbeddedCluster;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.util.ClassPathEntries;
import dev.pumphouse.common.util.DirectoryLock;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.coordinator.LeaderTerm;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.loop.EventLoop;
import dev.pumphouse.coordinator.rpc.GrpcServices;
import dev.pumphouse.coordinator.store.BlobStore;
import dev.pumphouse.coordinator.store.EphemeralStore;
import dev.pumphouse.coordinator.store.StoreException;
import dev.pumphouse.coordinator.store.sql.Sqlite;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The regular coordinator and agent, connected by gRPC's in-process transport. */
final class InProcessCluster implements EmbeddedCluster, ChannelFactory {
  private static final Logger LOG = LoggerFactory.getLogger(InProcessCluster.class);
  private static final AtomicInteger CLUSTER_COUNT = new AtomicInteger();

  /** The heap is the application's, and also holds the client's handles. */
  private static final double HEAP_FRACTION = 0.3;

  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(10);

  private final String name = "pumphouse-" + CLUSTER_COUNT.incrementAndGet();
  private final List<String> labels;
  private final List<String> workerOptions;

  /** Set if tasks run on threads of this JVM, and not in workers. */
  private final @Nullable ClassLoader inProcessLoader;

  private final Optional<Path> sharedCache = findSharedCache();
  private final Closer resources = Closer.create();
  private final List<Agent> agents = new ArrayList<>();
  private @Nullable ManualAgent manualAgent;
  private volatile @Nullable EventLoop loop;
  private int totalSlotCount;

  InProcessCluster(
      List<String> labels, List<String> workerOptions, @Nullable ClassLoader inProcessLoader) {
    this.inProcessLoader = inProcessLoader;
    this.workerOptions = workerOptions;
    this.labels = labels;
  }

  synchronized void start(int slotCount, @Nullable Path dataDirectory, ClassLoader loader)
      throws IOException {
    // Without a data directory, the agent's reaper deletes the temporary one even if the
    // application is killed.
    Path directory = dataDirectory != null ? dataDirectory : Files.createTempDirectory("pumphouse");
    resources.register(
        dataDirectory != null
            ? DirectoryLock.acquire(dataDirectory, "coordinator")
            : () -> FileOperations.deleteTree(directory));
    EventLoop started = startEventLoop(directory, dataDirectory != null);
    loop = started;
    GrpcServices services = resources.register(new GrpcServices(directory));
    services.setEventLoop(started);
    InProcessServerBuilder builder = InProcessServerBuilder.forName(name);
    services.registerServices(builder);
    Server server = builder.build().start();
    resources.register(server::shutdownNow);

    // The store can have any directory, but the agent's is on the class path of its workers.
    boolean sharesDirectory =
        dataDirectory == null || ClassPathEntries.findUnsupportedName(dataDirectory).isEmpty();
    Path agentDirectory = sharesDirectory ? directory : Files.createTempDirectory("pumphouse");
    AgentOptions options =
        new AgentOptions(
            "embedded",
            slotCount,
            slotCount,
            labels,
            agentDirectory,
            dataDirectory == null || !sharesDirectory,
            sharedCache.orElse(agentDirectory.resolve("cache")),
            workerOptions);
    if (slotCount == 0) {
      manualAgent = new ManualAgent(options, this, loader);
      resources.register(manualAgent::close);
    } else {
      addAgent(options);
    }
  }

  private EventLoop startEventLoop(Path directory, boolean journalled) throws IOException {
    CoordinatorLimits limits = LeaderTerm.createLimits(Duration.ZERO, HEAP_FRACTION);
    if (!journalled) {
      EphemeralStore store = resources.register(new EphemeralStore(directory.resolve("blobs")));
      return resources.register(new EventLoop(new CoordinatorCore(limits), store, store));
    }
    try {
      return resources
          .register(LeaderTerm.begin(Sqlite.in(directory), limits, () -> {}))
          .getEventLoop();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("interrupted while opening the store in " + directory, e);
    }
  }

  /**
   * Returns the user's cache directory, in which the workers' CDS archive outlives this cluster.
   */
  private static Optional<Path> findSharedCache() {
    String configuredCache = System.getenv("XDG_CACHE_HOME");
    Path cache =
        (configuredCache == null || configuredCache.isEmpty()
                ? Path.of(System.getProperty("user.home"), ".cache")
                : Path.of(configuredCache))
            .resolve("pumphouse");
    try {
      return cache.isAbsolute()
              && ClassPathEntries.findUnsupportedName(cache).isEmpty()
              && Files.isWritable(FileOperations.createPrivateDirectory(cache))
          ? Optional.of(cache)
          : Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  private void addAgent(AgentOptions options) throws IOException {
    Agent agent =
        inProcessLoader == null
            ? Agent.start(options, this, Duration.ZERO)
            : Agent.startInProcess(options, this, inProcessLoader);
    agents.add(agent);
    resources.register(agent::close);
    totalSlotCount += options.slots();
    if (inProcessLoader == null) {
      agent.prepareArchive();
    }
  }

  @Override
  public synchronized void addJars(Map<String, Path> jarsByHash) throws IOException {
    Agent agent = manualAgent != null ? manualAgent.agent : agents.get(0);
    BlobStore store = requireNonNull(loop).getBlobStore();
    try {
      Set<String> storedNames = store.touchJars(List.copyOf(jarsByHash.keySet()));
      for (Map.Entry<String, Path> jar : jarsByHash.entrySet()) {
        if (!storedNames.contains(jar.getKey())) {
          store.addJar(jar.getKey(), agent.importJar(jar.getKey(), jar.getValue()));
        }
      }
    } catch (StoreException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public synchronized void growTo(int requiredSlotCount) throws IOException {
    if (requiredSlotCount > totalSlotCount) {
      Path directory = Files.createTempDirectory("pumphouse");
      addAgent(
          new AgentOptions(
              "embedded-" + (agents.size() + 1),
              requiredSlotCount - totalSlotCount,
              requiredSlotCount,
              labels,
              directory,
              /* temporary= */ true,
              sharedCache.orElse(directory.resolve("cache")),
              workerOptions));
      agents.forEach(agent -> agent.setHostSlotCount(requiredSlotCount));
    }
  }

  @Override
  public CompletableFuture<ManualAttempt> expectManualAttempt() {
    return requireNonNull(manualAgent).awaitNextAttempt().thenApply(attempt -> attempt::run);
  }

  @Override
  public ChannelFactory getChannelFactory() {
    return this;
  }

  @Override
  public ManagedChannel createChannel() {
    return InProcessChannelBuilder.forName(name).directExecutor().disableRetry().build();
  }

  @Override
  public String describeTarget() {
    return "in this process";
  }

  /** An embedded coordinator that has stopped is never restarted. */
  @Override
  public boolean isPermanentFailure(Status status) {
    EventLoop current = loop;
    return ChannelFactory.super.isPermanentFailure(status)
        || (current != null && current.getTermination().isDone());
  }

  @Override
  public synchronized void close() {
    agents.forEach(Agent::drain);
    agents.forEach(agent -> agent.awaitTermination(DRAIN_TIMEOUT));
    agents.clear();
    try {
      resources.close();
    } catch (IOException | RuntimeException e) {
      LOG.warn("Cannot release a resource of the embedded cluster", e);
    }
  }
}
