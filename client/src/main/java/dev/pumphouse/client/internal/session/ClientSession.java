package dev.pumphouse.client.internal.session;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pumphouse.client.ConnectionState;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.Stats;
import dev.pumphouse.client.core.IncomingCall;
import dev.pumphouse.client.core.batch.BatchParameters;
import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.batch.BatchContext;
import dev.pumphouse.client.internal.batch.BatchManager;
import dev.pumphouse.client.internal.callbacks.HandlerRegistry;
import dev.pumphouse.client.internal.callbacks.ListenerRegistry;
import dev.pumphouse.client.internal.code.ClassPathUploader;
import dev.pumphouse.client.internal.code.CodePacker;
import dev.pumphouse.client.internal.futures.FutureCompleter;
import dev.pumphouse.client.internal.pump.CoordinatorConnection;
import dev.pumphouse.client.internal.pump.Pump;
import dev.pumphouse.client.internal.pump.SessionMonitor;
import dev.pumphouse.client.internal.tasks.OutcomeReader;
import dev.pumphouse.client.internal.tasks.ResultDecoder;
import dev.pumphouse.client.internal.tasks.Submitter;
import dev.pumphouse.client.internal.tasks.TaskController;
import dev.pumphouse.client.internal.tasks.TaskFinder;
import dev.pumphouse.client.internal.telemetry.Telemetry;
import dev.pumphouse.client.spi.EmbeddedCluster;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.util.ByteText;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.Progress;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.ValueTypes;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Wires the parts of one session together, and owns their lifecycle: open, tick, idle and close.
 * Only the public classes use its fields; no part refers back to this class.
 */
public final class ClientSession {
  private static final Logger LOG = LoggerFactory.getLogger(ClientSession.class);
  private static final long TICK_MILLIS = 50;
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(15);

  private final ClientHello hello;
  private final CodePacker packer;
  public final @Nullable EmbeddedCluster cluster;
  private final SessionCore sessionCore;
  public final ValueTypes types;
  public final SessionMonitor monitor;
  public final CoordinatorConnection connection;
  public final OutcomeReader reader;
  public final TaskController tasks;
  public final TaskFinder finder;
  public final FutureCompleter futures;
  public final Submitter submitter;
  public final ListenerRegistry listeners;
  public final HandlerRegistry handlers;
  public final Blackboard blackboard;

  /** Null unless the session forwards logs or reports spans. */
  private final @Nullable Telemetry telemetry;

  public final BatchManager batches;
  private final @Nullable ManualScheduler manualScheduler;

  /** {@code cluster} is null unless the session is embedded, as a {@code manual} one always is. */
  ClientSession(
      SessionSettings settings,
      ClientHello hello,
      ClassLoader loader,
      @Nullable EmbeddedCluster cluster,
      boolean manual,
      CodePacker packer) {
    this.packer = packer;
    this.hello = hello;
    this.cluster = cluster;
    types = ValueTypes.of(loader, settings.codecs);
    sessionCore =
        new SessionCore(
            hello,
            settings.toLimits(),
            settings.defaultOptions,
            settings.explicitAcknowledgement,
            Threads::getMonotonicMillis,
            new EventDispatcher());
    monitor = new SessionMonitor(sessionCore.core);
    connection = new CoordinatorConnection(monitor);
    ResultDecoder decoder =
        new ResultDecoder(monitor, connection, sessionCore, types, settings.commandResultFactory);
    reader = new OutcomeReader(monitor, sessionCore, decoder);
    tasks = new TaskController(monitor, sessionCore, decoder, reader);
    finder = new TaskFinder(monitor, connection, sessionCore);
    futures = new FutureCompleter(tasks);
    boolean forwardsLogs = settings.profile.getForwardLogs();
    telemetry =
        forwardsLogs || settings.tracer != null
            ? new Telemetry(forwardsLogs, settings.tracer, types, decoder::formatTaskId)
            : null;
    submitter =
        new Submitter(
            monitor,
            sessionCore,
            futures::isIdle,
            telemetry == null ? UnaryOperator.identity() : telemetry::addContext);
    listeners = new ListenerRegistry(tasks);
    handlers = new HandlerRegistry(monitor, sessionCore, types, telemetry);
    blackboard = new Blackboard(monitor, connection, sessionCore, types);
    batches =
        new BatchManager(
            new BatchContext(monitor, connection, sessionCore, submitter, tasks, decoder, reader));
    manualScheduler = manual ? new ManualScheduler(finder, batches, requireNonNull(cluster)) : null;
    if (manualScheduler != null) {
      monitor.setDeadlockCheck(manualScheduler::checkWaitCanEnd);
    }
  }

  /** Passes the core's events to the pump and the futures. Runs under the lock. */
  private final class EventDispatcher implements SessionCore.Shell {

    @Override
    public int getUndispatchedOutcomeCount() {
      return listeners.getUndispatchedOutcomeCount();
    }

    @Override
    public void onProgress(TaskRecord task, Progress progress) {
      listeners.postProgress(task, progress);
    }

    @Override
    public void onLog(TaskRecord task, LogLine line) {
      listeners.postLog(task, line);
      if (telemetry != null) {
        telemetry.onLog(task, line);
      }
    }

    @Override
    public void onAttemptStarted(TaskRecord task) {
      if (telemetry != null) {
        telemetry.onAttemptStarted(task);
      }
    }

    @Override
    public void onAttemptFailed(TaskRecord task, Failure failure) {
      if (telemetry != null) {
        telemetry.onAttemptFailed(task, failure);
      }
    }

    @Override
    public void onTaskEnded(TaskRecord task) {
      monitor.pump.recordTaskEnded();
      listeners.postOutcome(task);
      futures.enqueueFuture(task);
      if (telemetry != null) {
        telemetry.onTaskEnded(task);
      }
    }

    @Override
    public void onCall(IncomingCall call) {
      handlers.postCall(call);
    }

    @Override
    public void onRestored(Runnable resume) {
      LOG.warn("The coordinator was restored from a backup. Tasks that the backup lacks end LOST.");
      Threads.start("packer", () -> restoreCode(resume));
    }

    @Override
    public void onStateChanged() {
      CoordinatorRpcException failure = sessionCore.core.getFailure();
      if (failure != null) {
        endSession(String.valueOf(failure.getMessage()));
        connection.close();
      }
      listeners.postConnectionState(
          sessionCore.core.getLeaseSettings() == null
              ? ConnectionState.RECONNECTING
              : ConnectionState.CONNECTED);
      futures.dispatchQueued();
      monitor.pump.signalWaiters();
    }
  }

  public WorkerProfile getProfile() {
    return hello.getProfile();
  }

  public ManualScheduler getManualScheduler() {
    if (manualScheduler == null) {
      throw new IllegalStateException("only a session opened with manual() runs tasks manually");
    }
    return manualScheduler;
  }

  /** Returns a named batch's parameters, with the settings that decide what its commands do. */
  public Map<String, String> addCommandSettings(Map<String, String> parameters) {
    return BatchParameters.addCommandSettings(
        parameters,
        getProfile().getEnvironmentList(),
        cluster == null ? null : ByteText.fromPath(Path.of("").toAbsolutePath()));
  }

  public Stats getStats() {
    return monitor.callLocked(
        () ->
            sessionCore.table.toStats(
                monitor.hasEnded() ? 0 : sessionCore.core.getLiveTaskCount(),
                listeners.getDroppedLineCount(),
                sessionCore.core.getSlotCount()));
  }

  public void setMaxWorkers(int maxWorkers) {
    monitor.runLocked(
        () -> {
          monitor.checkOpen();
          sessionCore.core.sendMessage(ClientMessage.newBuilder().setMaxWorkers(maxWorkers));
        });
    try {
      if (cluster != null && manualScheduler == null) {
        cluster.growTo(maxWorkers);
      }
    } catch (IOException e) {
      throw new PumphouseException("cannot add slots: " + FileOperations.describeError(e), e);
    }
  }

  void open(
      ChannelFactory channelFactory, @Nullable ManagedChannel channel, Duration connectTimeout) {
    connection.open(channelFactory, channel, connectTimeout);
    Threads.start("heartbeat", this::tickUntilEnded);
    monitor.runLocked(
        () -> {
          // Without pumping, since the application has had no chance to register its handlers.
          monitor.pump.awaitWithoutPumping(
              () -> sessionCore.core.isCaughtUp() || monitor.hasEnded());
          monitor.checkOpen();
        });
  }

  /**
   * Uploads the jars that a restored coordinator lacks. Ends the session if they no longer exist.
   */
  private void restoreCode(Runnable resume) {
    try {
      if (isCodeMissing()) {
        try (ClassPathUploader uploader = packer.packCode()) {
          var unused = connection.callWithRetry(uploader::uploadMissingJars);
        }
        if (isCodeMissing()) {
          throw new IOException("the class path has changed since the session opened");
        }
      }
      monitor.runLocked(resume);
    } catch (IOException | RuntimeException e) {
      monitor.runLocked(
          () ->
              endSession(
                  "the coordinator was restored from a backup that lacks the application's code,"
                      + " which cannot be uploaded again: "
                      + e.getMessage()));
      connection.close();
    }
  }

  private boolean isCodeMissing() {
    return !connection
        .callWithRetry(
            channel -> ClassPathUploader.listMissingJars(channel, getProfile().getCodeList()))
        .isEmpty();
  }

  private void tickUntilEnded() {
    while (!monitor.hasEnded() || monitor.callLocked(futures::hasQueuedFutures)) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(TICK_MILLIS));
      monitor.runLocked(this::runPeriodicWork);
    }
  }

  private void runPeriodicWork() {
    sessionCore.acks.releaseCollectedValues();
    batches.removeFinishedBatches();
    futures.addThreadIfStalled();
    if (!monitor.hasEnded()) {
      sessionCore.core.tick();
    }
  }

  /** Returns whether, within the timeout, no task was live and no batch could start another. */
  public boolean awaitIdle(long timeoutNanos) {
    long startNanos = System.nanoTime();
    reader.acknowledgeEarlierReads();
    BooleanSupplier canProceed = () -> isIdle() || batches.canAdvance();
    for (long remainingNanos = timeoutNanos; ; ) {
      batches.advanceBatches();
      monitor.lock.lock();
      try {
        if (timeoutNanos == Pump.NO_TIMEOUT) {
          monitor.awaitTasks(canProceed);
        } else {
          monitor.awaitLocked(canProceed, remainingNanos);
          remainingNanos = timeoutNanos - (System.nanoTime() - startNanos);
        }
        boolean idle = isIdle() && !batches.canAdvance();
        if (idle || remainingNanos <= 0) {
          return idle;
        }
      } finally {
        monitor.lock.unlock();
      }
    }
  }

  private boolean isIdle() {
    return sessionCore.table.getLiveCount() == 0
        && (sessionCore.core.getLiveTaskCount() == 0
            || (monitor.hasEnded() && !sessionCore.core.isNamed()));
  }

  /** Requires the lock. Called when no more events will come from the coordinator. */
  void endSession(String reason) {
    if (monitor.hasEnded()) {
      return;
    }
    monitor.markEnded(reason);
    if (sessionCore.core.isNamed()) {
      // The tasks continue, but this client will not receive their outcomes.
      sessionCore.table.listTasks(task -> !task.isDone()).forEach(futures::enqueueFuture);
    } else {
      sessionCore.endLiveTasks(reason);
    }
    futures.dispatchQueued();
    futures.releaseThreads();
    listeners.postConnectionState(ConnectionState.CLOSED);
    monitor.pump.close();
  }

  /** A second caller waits for the first, so that it too returns when no process is left. */
  public void close() {
    try {
      closeConnection();
    } finally {
      if (cluster != null) {
        cluster.close();
      }
      if (telemetry != null) {
        telemetry.close();
      }
    }
  }

  private void closeConnection() {
    boolean interrupted = Thread.interrupted(); // An interrupt must not leave a process running.
    try {
      if (monitor.callLocked(monitor::isOpen)) {
        reader.fetchSpilledResults();
      }
    } finally {
      try {
        monitor.runLocked(this::requestCloseAndWait);
      } finally {
        connection.closeAndReleaseThreads();
        if (interrupted) {
          Thread.currentThread().interrupt();
        }
      }
    }
  }

  private void requestCloseAndWait() {
    if (monitor.isOpen()) {
      sessionCore.close();
    }
    if (!monitor.pump.awaitWithoutPumping(
        () -> sessionCore.core.isCloseConfirmed() || monitor.hasEnded(), CLOSE_TIMEOUT)) {
      LOG.warn(
          "The coordinator has not confirmed the close in {} s. Tasks that it had not accepted are"
              + " lost.",
          CLOSE_TIMEOUT.toSeconds());
    }
    endSession(
        sessionCore.core.isNamed()
            ? "the client has detached from session \"" + hello.getSessionName() + "\""
            : sessionCore.core.isCloseConfirmed()
                ? "the session is closed"
                : "the session is closed, but the coordinator has not confirmed it");
    monitor.pump.dispatchIfOwnThread();
  }
}
