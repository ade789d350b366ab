package dev.pumphouse.agent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pumphouse.agent.core.AgentCore;
import dev.pumphouse.agent.core.AttemptRunner;
import dev.pumphouse.agent.core.slots.SlotContext;
import dev.pumphouse.agent.core.slots.SlotRunner;
import dev.pumphouse.agent.host.AgentContext;
import dev.pumphouse.agent.host.AgentDirectories;
import dev.pumphouse.agent.host.HostServices;
import dev.pumphouse.agent.manual.InProcessRunner;
import dev.pumphouse.agent.tuning.WorkerTuner;
import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.common.transport.BlobDownloader;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.ReconnectingStream;
import dev.pumphouse.common.util.DirectoryLock;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.AgentFrame;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.AgentsGrpc;
import dev.pumphouse.proto.ToAgentFrame;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running agent, which connects to the coordinator and runs attempts until it has drained. */
public final class Agent implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Agent.class);
  private static final long BUSY_TICK_MILLIS = 10;
  private static final long IDLE_TICK_MILLIS = 50;

  /** A longer gap between ticks is a pause: SIGSTOP, a garbage collection or a frozen host. */
  private static final long MAX_TICK_GAP_MILLIS = 150;

  private static final long CODE_CLEANUP_INTERVAL_MILLIS = 3_600_000;
  private static final Duration FINAL_REPORT_TIMEOUT = Duration.ofSeconds(5);

  private final DirectoryLock directoryLock;
  private final AgentSuccession succession;
  private final HostServices host;
  private final AgentContext context;
  private final SlotRunner slots;
  private final ReconnectingStream<AgentFrame, ToAgentFrame> stream;
  private final CompletableFuture<Void> termination = new CompletableFuture<>();
  private volatile boolean busy;
  private volatile boolean quarantined;
  private long lastTickAtMillis = Threads.getMonotonicMillis();
  private long lastLeaseRenewalAtMillis = Threads.getMonotonicMillis();
  private long lastCodeCleanupAtMillis = Threads.getMonotonicMillis();

  private Agent(
      AgentOptions options,
      ChannelFactory channelFactory,
      DirectoryLock directoryLock,
      BiFunction<AgentContext, SlotRunner, AttemptRunner> runnerFactory)
      throws IOException {
    this.directoryLock = directoryLock;
    String directoryIdentity = DirectoryIdentity.read(options.dataDirectory());
    // No agent follows one whose directory is temporary.
    succession =
        new AgentSuccession(options.dataDirectory(), options.temporary() ? "" : directoryIdentity);
    succession.deleteStartFilesExcept(succession.predecessorId);
    List<Long> lastStartedAttempts = succession.readLastStartedAttempts();
    AgentSpec spec =
        AgentSpec.newBuilder()
            .setId(succession.agentId)
            .setName(options.name())
            .setSlots(options.slots())
            .addAllLabels(options.labels())
            .addAllCapabilities(Capabilities.SUPPORTED)
            .setJavaVersion(Runtime.version().feature())
            .setDirectoryIdentity(directoryIdentity)
            .build();
    host =
        new HostServices(
            new AgentDirectories(
                options.dataDirectory(), options.temporary(), options.cacheDirectory()),
            succession.agentId,
            succession.createStartFile(options.slots()),
            options.hostSlotCount(),
            options.workerJvmOptions(),
            this::downloadBlob);
    AgentCore core = new AgentCore(spec, succession.predecessorId, Threads::getMonotonicMillis);
    core.setLastStartedAttempts(lastStartedAttempts);
    context = new AgentContext(core, host);
    HostAdapter adapter = new HostAdapter(context);
    slots =
        new SlotRunner(
            new SlotContext(core, adapter, adapter, adapter, LOG::warn), options.slots());
    core.setRunner(runnerFactory.apply(context, slots));
    stream =
        new ReconnectingStream<>(
            channelFactory, AgentsGrpc.getJoinMethod(), List.of(), core, context.lock);
    core.setLeaveListener(stream::close);
  }

  /**
   * Returns once the coordinator has accepted the agent.
   *
   * @throws CoordinatorRpcException if the agent is rejected, or no coordinator answers within
   *     {@code connectTimeout}
   */
  public static Agent start(
      AgentOptions options, ChannelFactory channelFactory, Duration connectTimeout)
      throws IOException {
    return start(options, channelFactory, connectTimeout, (context, slots) -> slots);
  }

  static Agent start(
      AgentOptions options,
      ChannelFactory channelFactory,
      Duration connectTimeout,
      BiFunction<AgentContext, SlotRunner, AttemptRunner> runnerFactory)
      throws IOException {
    DirectoryLock directoryLock = DirectoryLock.acquire(options.dataDirectory(), "agent");
    Agent agent = null;
    try {
      agent = new Agent(options, channelFactory, directoryLock, runnerFactory);
      agent.stream.open(null, connectTimeout);
      agent.succession.commit();
      Threads.start("watchdog", agent::runTickLoop);
      return agent;
    } catch (IOException | RuntimeException e) {
      if (agent != null) {
        agent.releaseResources();
      }
      directoryLock.close();
      throw e;
    }
  }

  /**
   * Starts an agent whose Java tasks run on threads of this JVM. {@code loader} loads their
   * classes.
   */
  public static Agent startInProcess(
      AgentOptions options, ChannelFactory channelFactory, ClassLoader loader) throws IOException {
    return start(
        options,
        channelFactory,
        Duration.ZERO,
        (context, slots) -> new InProcessRunner(context, slots, loader));
  }

  private void downloadBlob(String name, Path file) {
    var unused =
        stream.callWithRetry(
            channel -> {
              try (OutputStream out = Files.newOutputStream(file)) {
                BlobDownloader.copyBlob(channel, name, out);
                return file;
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
  }

  /** See {@link dev.pumphouse.agent.code.CodeCache#importJar}. */
  public Path importJar(String name, Path jar) throws IOException {
    return host.codeCache.importJar(name, jar);
  }

  /** Starts creating the class-data archive that lets workers start faster, if there is none. */
  public void prepareArchive() {
    host.tuner.ensureBaseArchive();
  }

  private void runTickLoop() {
    while (!termination.isDone()) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(busy ? BUSY_TICK_MILLIS : IDLE_TICK_MILLIS));
      try {
        context.runLocked(this::tick);
      } catch (Error e) {
        termination.completeExceptionally(e); // Without ticks, no time limit or lease is enforced.
        throw e;
      }
    }
  }

  private void tick() {
    long now = Threads.getMonotonicMillis();
    AgentCore core = context.core;
    CoordinatorRpcException failure = core.getConnectionFailure();
    if (failure != null) {
      termination.completeExceptionally(failure);
      return;
    }
    if (now - lastTickAtMillis > MAX_TICK_GAP_MILLIS) {
      long pauseMillis = now - lastTickAtMillis - IDLE_TICK_MILLIS;
      core.excludePause(pauseMillis);
      slots.excludePause(pauseMillis);
    }
    lastTickAtMillis = now;
    core.tick();
    slots.tick();
    busy = core.isBusy();
    updateQuarantined(core.getQuarantineReason());
    if (core.hasLeft()) {
      stream.close();
      if (slots.pool.shutDownWorkers()) {
        termination.complete(null);
      }
    }
    if (now - lastLeaseRenewalAtMillis >= WorkerTuner.LEASE_RENEWAL_INTERVAL.toMillis()) {
      lastLeaseRenewalAtMillis = now;
      host.threads.runFileAction(host.tuner::renewLeases);
    }
    if (now - lastCodeCleanupAtMillis >= CODE_CLEANUP_INTERVAL_MILLIS) {
      lastCodeCleanupAtMillis = now;
      Set<String> jarsInUse = slots.pool.listJarsInUse();
      host.threads.runFileAction(() -> host.codeCache.deleteUnusedJars(jarsInUse));
      host.threads.runFileAction(() -> host.workerJvm.deleteUnusedCode(jarsInUse));
    }
  }

  private void updateQuarantined(String reason) {
    if (quarantined && reason.isEmpty()) {
      LOG.info("The quarantine has ended: taking tasks again");
    } else if (!quarantined && !reason.isEmpty()) {
      LOG.warn("Quarantined, and taking no tasks until a probe passes: {}", reason);
    }
    quarantined = !reason.isEmpty();
  }

  /** Whether the agent takes no tasks because its host cannot run them. */
  public boolean isQuarantined() {
    return quarantined;
  }

  /** Whether the agent has a stream that a coordinator has accepted. */
  public boolean isConnected() {
    return stream.isConnected();
  }

  /** Returns the unstarted attempts to the coordinator, and lets the others finish. */
  public void drain() {
    context.runLocked(
        () -> {
          context.core.drain();
          tick();
        });
  }

  /** Changes {@link AgentOptions#hostSlotCount} for the workers that start from now on. */
  public void setHostSlotCount(int slotCount) {
    host.workerJvm.setSlotCount(slotCount);
  }

  /** Completes once the agent has drained, or fails with the reason why it cannot continue. */
  public CompletableFuture<Void> getTerminationFuture() {
    return termination;
  }

  /** Returns whether {@link #getTerminationFuture} completed within {@code timeout}. */
  public boolean awaitTermination(Duration timeout) {
    try {
      termination.get(timeout.toMillis(), MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException e) {
      // The state of the future distinguishes the two.
    }
    return termination.isDone();
  }

  /** Kills the running attempts, which end as {@code LOST}, and leaves no process. */
  @Override
  public void close() {
    if (!termination.isDone()) {
      context.runLocked(context.core::abort);
      var unused = awaitTermination(FINAL_REPORT_TIMEOUT);
    }
    releaseResources();
  }

  private void releaseResources() {
    termination.complete(null);
    stream.close();
    host.close();
    try {
      directoryLock.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
