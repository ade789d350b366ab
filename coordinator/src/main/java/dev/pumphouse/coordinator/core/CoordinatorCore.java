package dev.pumphouse.coordinator.core;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import dev.pumphouse.common.protocol.CallId;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.admin.ControlCallDeduplicator;
import dev.pumphouse.coordinator.core.connections.CallRouter;
import dev.pumphouse.coordinator.core.connections.FlushScheduler;
import dev.pumphouse.coordinator.core.connections.LiveLogs;
import dev.pumphouse.coordinator.core.connections.ProgressMessages;
import dev.pumphouse.coordinator.core.model.ClockReading;
import dev.pumphouse.coordinator.core.model.CommitHistory;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.model.TransactionResult;
import dev.pumphouse.coordinator.core.peers.AgentManager;
import dev.pumphouse.coordinator.core.peers.LeasePolicy;
import dev.pumphouse.coordinator.core.peers.PeerContext;
import dev.pumphouse.coordinator.core.peers.SessionManager;
import dev.pumphouse.coordinator.core.placement.Placement;
import dev.pumphouse.coordinator.core.placement.SchedulingQueues;
import dev.pumphouse.coordinator.core.schedules.ScheduleManager;
import dev.pumphouse.coordinator.core.state.ClusterState;
import dev.pumphouse.coordinator.core.state.MemoryUsage;
import dev.pumphouse.coordinator.core.state.Snapshot;
import dev.pumphouse.coordinator.core.state.SnapshotReader;
import dev.pumphouse.coordinator.core.state.Transaction;
import dev.pumphouse.coordinator.core.tasks.DeadlineEnforcer;
import dev.pumphouse.coordinator.core.tasks.MemoryManager;
import dev.pumphouse.coordinator.core.tasks.TaskLifecycle;
import dev.pumphouse.coordinator.core.tasks.TaskSweeper;
import dev.pumphouse.proto.AgentFrame;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.Commit;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.ToAgentFrame;
import dev.pumphouse.proto.ToClientFrame;
import dev.pumphouse.proto.WorkerProfile;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The coordinator's state machine. One iteration is {@link #beginTransaction}, any number of
 * events, and then {@link #finishTransaction}. Only one thread at a time may use an instance.
 */
public final class CoordinatorCore {
  private static final long QUEUE_CLEANUP_INTERVAL_MILLIS = 10_000;
  private static final long EXCLUSION_REFRESH_INTERVAL_MILLIS = 1000;

  private final ClusterState state = new ClusterState();
  private final CoreClock clock = new CoreClock();
  private final CommitHistory history = new CommitHistory();
  private final Transaction transaction = new Transaction(state, clock);
  private final FlushScheduler flushScheduler = new FlushScheduler(clock, history);
  private final SchedulingQueues queues;
  private final LeasePolicy leases;
  private final ScheduleManager schedules;
  private final Placement placement;
  private final TaskLifecycle lifecycle;
  private final DeadlineEnforcer deadlineEnforcer;
  private final SessionManager sessions;
  private final AgentManager agents;
  private final AdminApi adminApi;
  private final long leaseCheckIntervalMillis;

  /** A longer gap between two transactions means that this process was suspended. */
  private final long maxTransactionGapMillis;

  /** Null once the first transaction has begun. */
  private @Nullable SnapshotReader recoveryReader = new SnapshotReader(state);

  private long nextLeaseCheckMillis;
  private long nextQueueCleanupMillis;
  private long nextExclusionRefreshMillis;

  public CoordinatorCore(CoordinatorLimits limits) {
    leaseCheckIntervalMillis = Math.max(1, Math.min(100, limits.getHeartbeatMillis()));
    maxTransactionGapMillis = leaseCheckIntervalMillis + limits.leaseMillis() / 4;
    queues = new SchedulingQueues(state, clock, limits);
    leases = new LeasePolicy(limits, clock);
    schedules = new ScheduleManager(state, transaction, clock, this::getLifecycle);
    placement = new Placement(state, transaction, clock, queues, schedules::recordDispatch);
    lifecycle =
        new TaskLifecycle(
            state,
            transaction,
            clock,
            new MemoryManager(state, transaction, limits),
            new LiveLogs(state.memory, limits.getMaxLiveLogBytes()),
            new ProgressMessages(state.memory, limits.getMaxProgressBytes()),
            new TaskSweeper(clock, limits),
            queues,
            placement,
            schedules);
    deadlineEnforcer = new DeadlineEnforcer(lifecycle, limits);
    PeerContext context =
        new PeerContext(
            state,
            history,
            transaction,
            clock,
            leases,
            flushScheduler,
            queues,
            placement,
            lifecycle,
            new CallRouter(transaction, clock, limits));
    sessions = new SessionManager(context);
    agents = new AgentManager(context);
    adminApi = new AdminApi(state, clock, queues, lifecycle, agents, schedules);
  }

  private TaskLifecycle getLifecycle() {
    return lifecycle;
  }

  /** Applies a stored commit. Every commit must be restored before the first transaction. */
  public void restoreCommit(Commit commit) {
    requireNonNull(recoveryReader, "restoreCommit was called after beginTransaction")
        .readCommit(commit);
    commit.getPositionsList().forEach(history::addPosition);
  }

  public void beginTransaction(ClockReading now) {
    long gapMillis = now.monotonicMillis() - clock.getMonotonicMillis();
    long wallStepMillis = clock.setReading(now);
    // No lease may expire because of a time in which this process could not receive frames.
    if (recoveryReader != null || gapMillis > maxTransactionGapMillis) {
      agents.renewLeases();
      sessions.renewLeases();
    }
    if (recoveryReader != null) {
      recoveryReader = null;
      placement.recoverQueues();
      schedules.recoverTimers();
      lifecycle.resumeCleanups();
    } else if (wallStepMillis != 0) {
      schedules.shiftTimers(wallStepMillis);
    }
    // Only now has every message that was counted reached its stream.
    if (now.monotonicMillis() >= nextLeaseCheckMillis) {
      state.memory.sendBacklogBytes = sessions.limitSendBacklogs() + agents.limitSendBacklogs();
    }
  }

  public void onClientFrame(FrameSink<ToClientFrame> sink, ClientFrame frame) {
    sessions.onFrame(sink, frame);
  }

  public void onClientClosed(FrameSink<ToClientFrame> sink) {
    sessions.onClosed(sink);
  }

  public void onAgentFrame(FrameSink<ToAgentFrame> sink, AgentFrame frame) {
    agents.onFrame(sink, frame);
  }

  public void onAgentClosed(FrameSink<ToAgentFrame> sink) {
    agents.onClosed(sink);
  }

  /**
   * Sets the addresses that peers receive in their welcome. A new address makes every peer connect
   * again, since it must know of a standby before this coordinator fails.
   */
  public void setAdvertisedAddresses(List<String> addresses) {
    if (leases.updateAdvertisedAddresses(addresses)) {
      RequestRejectedException reason =
          RequestRejectedException.tryAgain("the cluster's addresses have changed to " + addresses);
      sessions.closeAllConnections(reason);
      agents.closeAllConnections(reason);
    }
  }

  /** A response may reflect the current transaction, so the response must wait for the commit. */
  public AdminApi getAdminApi() {
    return adminApi;
  }

  /** As {@link #getAdminApi}, for a call that must act once even if it is resent. */
  public <T extends MessageLite> T callAdminApiOnce(
      CallId id, Parser<T> responseParser, Function<AdminApi, T> operation) {
    return new ControlCallDeduplicator(state.controlCalls, transaction, clock)
        .runOnce(id, responseParser, () -> operation.apply(adminApi));
  }

  /** Runs the timers that are due, places tasks, and returns what to store and then to send. */
  public TransactionResult finishTransaction() {
    long now = clock.getMonotonicMillis();
    if (now >= nextLeaseCheckMillis) {
      nextLeaseCheckMillis = now + leaseCheckIntervalMillis;
      agents.checkLeases();
      sessions.checkLeases();
    }
    schedules.fireDueTimers();
    deadlineEnforcer.endOverdueTasks();
    queues.releaseDelayedTasks();
    if (now >= nextExclusionRefreshMillis) {
      nextExclusionRefreshMillis = now + EXCLUSION_REFRESH_INTERVAL_MILLIS;
      queues.refreshExclusions();
      state.memory.queueBytes = queues.estimateBytes();
    }
    lifecycle.sweeper().advanceSweeps();
    placement.placeTasks();
    lifecycle.memory().evictExcess();
    sessions.continueResends();
    sessions.confirmClosedSessions();
    if (now >= nextQueueCleanupMillis) {
      nextQueueCleanupMillis = now + QUEUE_CLEANUP_INTERVAL_MILLIS;
      queues.discardUnusedQueues();
    }
    transaction.assignPosition(history);
    return transaction.finish(flushScheduler.drainEffects());
  }

  /** Returns how long after the last transaction the next must begin, even without an event. */
  public long getMillisUntilDue() {
    if (lifecycle.sweeper().hasDueWork()
        || lifecycle.memory().hasExcessKeys()
        || sessions.hasDueResends()) {
      return 0;
    }
    long wallDue = schedules.getNextTimerMillis();
    long monotonicDue = Math.min(nextLeaseCheckMillis, queues.getNextTimerMillis());
    return Math.max(
        0, Math.min(wallDue - clock.getWallMillis(), monotonicDue - clock.getMonotonicMillis()));
  }

  public MemoryUsage getMemoryUsage() {
    return state.memory;
  }

  /** Estimates the memory of the stored state, and so the size of a snapshot. */
  public long getEstimatedBytes() {
    return state.memory.getStoredBytes();
  }

  /** Counts the tasks that have ended since the store was created, by final state. */
  public Counts getOutcomeCounts() {
    return state.outcomeCounts.toCounts().build();
  }

  /** Must be called between transactions. */
  public Snapshot takeSnapshot() {
    return new Snapshot(state, history.listLastPositions(), clock.getWallMillis());
  }

  /** Returns the blob names of the jars that a client, a schedule or a live task may still need. */
  public Set<String> listJarsInUse() {
    Set<WorkerProfile> profiles = Collections.newSetFromMap(new IdentityHashMap<>());
    state.listOwners().forEach(owner -> profiles.add(owner.getProfile()));
    state
        .retention
        .tasks
        .streamLiveOldestFirst()
        .forEach(task -> profiles.add(task.definition.profile));
    return profiles.stream()
        .flatMap(profile -> profile.getCodeList().stream())
        .collect(Collectors.toSet());
  }
}
