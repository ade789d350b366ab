package dev.pumphouse.agent.core;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.Outbox;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.StreamHandler;
import dev.pumphouse.proto.AgentFrame;
import dev.pumphouse.proto.AgentHello;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.Assign;
import dev.pumphouse.proto.FrameAck;
import dev.pumphouse.proto.KeepWarm;
import dev.pumphouse.proto.LeaseSettings;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.StopAttempt;
import dev.pumphouse.proto.StorePosition;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.ToAgentFrame;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An agent's end of the protocol. The owner calls one method at a time, {@link #tick} every few
 * milliseconds while there is work, and {@link #flush} after the runner has reported anything.
 */
public final class AgentCore implements StreamHandler<AgentFrame, ToAgentFrame> {
  /**
   * The fraction of the lease after which replaceable attempts are killed. The kill takes the rest.
   */
  private static final double FENCING_LEASE_FRACTION = 0.8;

  private final AgentSpec spec;
  private final String replacedAgentId;
  private final LongSupplier clock;
  private final List<SlotState> slots;
  private final Map<Long, AgentSession> sessions = new LinkedHashMap<>();
  private final AttemptReporter reporter;
  private AttemptRunner runner;
  private StopController stopController;
  private HostMonitor hostMonitor;

  private @Nullable Consumer<AgentFrame> stream;
  private @Nullable LeaseSettings leaseSettings;
  private long fencingDeadlineMillis = Long.MAX_VALUE;
  private long heartbeatSentAtMillis;
  private boolean awaitingHeartbeatAck;
  private long roundTripMicros;
  private StorePosition position = StorePosition.getDefaultInstance();
  private long lastAssignedAtMillis;
  private long lastReportedAtMillis;

  private boolean draining;
  private boolean leaveRequested;
  private boolean left;
  private List<Long> lastStartedAttempts = List.of();
  private Runnable onLeft = () -> {};
  private @Nullable CoordinatorRpcException connectionFailure;

  /**
   * @param replacedAgentId the id of the previous agent on this data directory, or empty
   * @param clock monotonic milliseconds, above zero
   */
  @SuppressWarnings("NullAway.Init") // The runner reports to the core, so it is created later.
  public AgentCore(AgentSpec spec, String replacedAgentId, LongSupplier clock) {
    this.spec = spec;
    this.replacedAgentId = replacedAgentId;
    this.clock = clock;
    this.slots = Stream.generate(SlotState::new).limit(Math.max(1, spec.getSlots())).toList();
    this.reporter = new AttemptReporter(clock);
  }

  /** Must precede every other call except {@link #getReporter}. */
  public void setRunner(AttemptRunner attemptRunner) {
    runner = attemptRunner;
    stopController = new StopController(attemptRunner);
    hostMonitor = new HostMonitor(attemptRunner, reporter, clock);
  }

  /**
   * {@code listener} runs when the stream closes after {@code leaving}, before any reconnection.
   */
  public void setLeaveListener(Runnable listener) {
    onLeft = listener;
  }

  /** Sets {@code AgentHello.last_started_attempts}, which describes the previous agent. */
  public void setLastStartedAttempts(List<Long> attemptIds) {
    lastStartedAttempts = attemptIds;
  }

  public AttemptReporter getReporter() {
    return reporter;
  }

  @Override
  public void onStreamOpened(Consumer<AgentFrame> newStream) {
    stream = newStream;
    slots.forEach(slot -> slot.epoch = 0);
    List<AssignedAttempt> heldAttempts = listHeldAttempts();
    AgentHello.Builder hello =
        AgentHello.newBuilder()
            .setSpec(spec)
            .setPosition(position)
            .setReplaces(replacedAgentId)
            .addAllLastStartedAttempts(lastStartedAttempts)
            .setDraining(draining)
            .addAllSessions(sessions.keySet())
            .addAllHeldAttempts(reporter.resetOutbox(heldAttempts))
            .addAllHeldAttempts(heldAttempts.stream().map(attempt -> attempt.id).toList());
    leaveRequested = false;
    newStream.accept(newFrameBuilder().setHello(hello).build());
  }

  @Override
  public void onStreamClosed() {
    stream = null;
    leaseSettings = null;
    if (leaveRequested) {
      left = true;
      onLeft.run();
    }
  }

  @Override
  public @Nullable LeaseSettings getLeaseSettings() {
    return leaseSettings;
  }

  @Override
  public void onConnectionFailed(CoordinatorRpcException reason) {
    connectionFailure = reason;
  }

  @Override
  public void onFrame(ToAgentFrame frame) {
    long now = clock.getAsLong();
    fenceIfExpired(now); // First, in case the host was frozen.
    if (frame.hasWelcome()) {
      leaseSettings = frame.getWelcome();
      sessions.values().forEach(runner::stopKeepingWorkersWarm);
      hostMonitor.embedded = leaseSettings.getLeaseMillis() == 0;
      heartbeatSentAtMillis = 0;
      awaitingHeartbeatAck = false;
    }
    FrameAck ack = frame.getAck();
    position = ack.getPosition();
    reporter.outbox.markStored(ack.getSequence());
    long leaseMillis = leaseSettings == null ? 0 : leaseSettings.getLeaseMillis();
    fencingDeadlineMillis =
        leaseMillis == 0
            ? Long.MAX_VALUE
            : ack.getSentAt() + (long) (leaseMillis * FENCING_LEASE_FRACTION);
    if (awaitingHeartbeatAck && ack.getSentAt() >= heartbeatSentAtMillis) {
      awaitingHeartbeatAck = false;
      roundTripMicros = (roundTripMicros + 1000 * Math.min(1000, now - heartbeatSentAtMillis)) / 2;
    }
    for (AgentInstruction instruction : frame.getInstructionsList()) {
      handleInstruction(instruction, now);
    }
    runner.onInstructionsHandled();
    flush();
  }

  private void handleInstruction(AgentInstruction instruction, long now) {
    switch (instruction.getInstructionCase()) {
      case ASSIGN -> assignAttempts(getOrCreateSession(instruction), instruction.getAssign(), now);
      case DEFINE -> getOrCreateSession(instruction).addDefinition(instruction.getDefine());
      case PUBLISH ->
          publishValue(
              getOrCreateSession(instruction),
              instruction.getPublish().getKey(),
              instruction.getPublish().getValue());
      case KEYS -> {
        AgentSession session = getOrCreateSession(instruction);
        Set<String> removedKeys = new HashSet<>(session.blackboard.keySet());
        instruction.getKeys().getKeysList().forEach(removedKeys::remove);
        removedKeys.forEach(key -> publishValue(session, key, ByteString.EMPTY));
      }
      case STOP -> stopAttempt(instruction.getStop(), now);
      case REPLY ->
          findAttempt(instruction.getReply().getAttemptId())
              .ifPresent(attempt -> reporter.onReply(attempt, instruction.getReply()));
      case OUTPUT_ACK ->
          findAttempt(instruction.getOutputAck().getAttemptId())
              .ifPresent(attempt -> reporter.onOutputAck(attempt, instruction.getOutputAck()));
      case KEEP_WARM -> keepWorkersWarm(getOrCreateSession(instruction), instruction.getKeepWarm());
      case DUMP_THREADS -> {
        if (!findAttempt(instruction.getDumpThreads())
            .map(runner::requestThreadDump)
            .orElse(false)) {
          reporter.reportThreadDump(instruction.getDumpThreads(), "");
        }
      }
      case DROP_SESSION -> dropSession(instruction.getSession());
      case DRAIN -> drain();
      case INSTRUCTION_NOT_SET -> {}
    }
  }

  private AgentSession getOrCreateSession(AgentInstruction instruction) {
    return sessions.computeIfAbsent(instruction.getSession(), AgentSession::new);
  }

  private void assignAttempts(AgentSession session, Assign instruction, long now) {
    SlotState slot = slots.get(instruction.getSlot());
    if (instruction.getEpoch() != slot.epoch) {
      return;
    }
    lastAssignedAtMillis = now;
    if (slot.revoking) {
      return; // The pending requeue message covers these attempts too.
    }
    if (draining || (instruction.getReplaceable() && now >= fencingDeadlineMillis)) {
      revokeAttempts(instruction.getSlot());
      return;
    }
    BoundDefinition definition =
        requireNonNull(session.definitions.get(instruction.getDefinition()));
    definition.workerConfig().backlogPerSlot = instruction.getBacklogPerSlot();
    List<AssignedAttempt> attempts =
        IntStream.range(0, instruction.getTasksCount())
            .mapToObj(index -> new AssignedAttempt(instruction, index, definition, now))
            .toList();
    slot.addAttempts(attempts);
    runner.enqueueAttempts(instruction.getSlot(), attempts);
  }

  private void keepWorkersWarm(AgentSession session, KeepWarm instruction) {
    if (instruction.getWorkerCount() == 0) {
      runner.stopKeepingWorkersWarm(session);
    } else {
      runner.keepWorkersWarm(
          session.getOrCreateConfig(instruction.getClientGeneration(), instruction.getProfile()),
          instruction.getWorkerCount());
    }
  }

  private void stopAttempt(StopAttempt instruction, long now) {
    findAttempt(instruction.getAttemptId())
        .filter(
            attempt ->
                !instruction.getSpec().getUnlessStarted()
                    || !attempt.equals(slots.get(attempt.slotIndex).attempts.peek()))
        .ifPresent(attempt -> stopController.requestStop(attempt, instruction.getSpec(), now));
  }

  private void publishValue(AgentSession session, String key, ByteString value) {
    ByteString previousValue =
        value.isEmpty() ? session.blackboard.remove(key) : session.blackboard.put(key, value);
    if (!value.equals(previousValue == null ? ByteString.EMPTY : previousValue)) {
      runner.onValueChanged(session, key);
    }
  }

  private void dropSession(long id) {
    Runnable confirm =
        () -> reporter.outbox.add(AgentMessage.newBuilder().setSessionDropped(id).build());
    AgentSession session = sessions.remove(id);
    if (session == null) {
      confirm.run();
    } else {
      runner.dropSession(session, confirm);
    }
  }

  private Optional<AssignedAttempt> findAttempt(long id) {
    return slots.stream().map(slot -> slot.findAttempt(id)).filter(Objects::nonNull).findFirst();
  }

  private List<AssignedAttempt> listHeldAttempts() {
    return slots.stream().flatMap(slot -> slot.attempts.stream()).toList();
  }

  /** A {@code START_FAILURE_HOST} in {@code outcome} is a suspicion, which a probe verifies. */
  public void onAttemptEnded(AssignedAttempt attempt, TaskOutcome outcome) {
    attempt.ended = true;
    boolean belowLowWaterMark = slots.get(attempt.slotIndex).removeAttempt(attempt);
    if (outcome.getStartFailure() == StartFailure.START_FAILURE_HOST) {
      hostMonitor.verifyHostFailure(attempt, outcome);
      return;
    }
    reporter.reportOutcome(attempt, outcome);
    // While the slot is above its low-water mark, outcomes linger and share a frame.
    if (belowLowWaterMark || outcome.hasFailure()) {
      reporter.outbox.requestFlush();
    }
  }

  private void revokeAttempts(int index) {
    SlotState slot = slots.get(index);
    if (!slot.revoking) {
      slot.revoking = true;
      runner.revokeAttempts(index, /* keepFirst= */ !draining);
    }
  }

  /** The runner has dropped all the slot's attempts except {@code kept}. */
  public void onAttemptsRevoked(int index, @Nullable AssignedAttempt kept) {
    SlotState slot = slots.get(index);
    slot.attempts.removeIf(attempt -> attempt.ended = !attempt.equals(kept));
    slot.revoking = false;
    slot.epoch++;
    reporter.outbox.add(
        AgentMessage.newBuilder()
            .setSlot(index)
            .setAttemptId(kept == null ? 0 : kept.id)
            .setRequeued(true)
            .build());
  }

  /** Accepts no more attempts, requeues the unstarted ones, and leaves once the rest have ended. */
  public void drain() {
    if (!draining) {
      draining = true;
      reporter.outbox.add(AgentMessage.newBuilder().setDraining(true).build());
      IntStream.range(0, slots.size())
          .filter(index -> !slots.get(index).attempts.isEmpty())
          .forEach(this::revokeAttempts);
    }
  }

  /** Drains without waiting: running attempts are killed, and reported as lost. */
  public void abort() {
    drain();
    listHeldAttempts()
        .forEach(
            attempt ->
                stopController.killAsLost(
                    attempt, "the task's agent was shut down", clock.getAsLong()));
  }

  /** The agent has not run for {@code pauseMillis}, which no timeout counts. Leases do. */
  public void excludePause(long pauseMillis) {
    long now = clock.getAsLong();
    listHeldAttempts().forEach(attempt -> stopController.excludePause(attempt, pauseMillis, now));
  }

  public void tick() {
    long now = clock.getAsLong();
    fenceIfExpired(now);
    hostMonitor.tick(now);
    for (int index = 0; index < slots.size(); index++) {
      SlotState slot = slots.get(index);
      AssignedAttempt first = slot.attempts.peek();
      if (first != null) {
        reporter.reportStart(first);
        slot.lastPreparingAtMillis = first.preparing ? now : slot.lastPreparingAtMillis;
        stopController.enforceTimeLimits(first, now);
        if (slot.hasPrefetchTimedOut(now)) {
          revokeAttempts(index);
        }
      }
    }
    if (stream != null
        && leaseSettings != null
        && now - heartbeatSentAtMillis
            >= (heartbeatSentAtMillis == 0 ? 0 : leaseSettings.getHeartbeatMillis())) {
      heartbeatSentAtMillis = now;
      awaitingHeartbeatAck = true;
      stream.accept(newFrameBuilder().build());
    }
    if (now - lastReportedAtMillis >= Protocol.LINGER_MILLIS) {
      reporter.outbox.requestFlush();
    }
    flush();
  }

  private void fenceIfExpired(long now) {
    if (now >= fencingDeadlineMillis) {
      listHeldAttempts().stream()
          .filter(attempt -> attempt.replaceable)
          .forEach(
              attempt ->
                  stopController.killAsLost(
                      attempt,
                      "the agent was disconnected from the coordinator, and killed the task"
                          + " before its lease expired",
                      now));
    }
  }

  public void flush() {
    if (stream == null || leaseSettings == null) {
      return;
    }
    Outbox<AgentMessage> outbox = reporter.outbox;
    if (draining && !leaveRequested && outbox.isEmpty() && isIdle()) {
      leaveRequested = true;
      outbox.add(AgentMessage.newBuilder().setLeaving(true).build());
    }
    if (outbox.canTakeBatch()) {
      reporter.flushProgress();
    }
    for (Outbox.Batch<AgentMessage> batch = outbox.takeBatch();
        batch != null;
        batch = outbox.takeBatch()) {
      lastReportedAtMillis = clock.getAsLong();
      stream.accept(
          newFrameBuilder().addAllMessages(batch.messages()).setSequence(batch.sequence()).build());
    }
  }

  private AgentFrame.Builder newFrameBuilder() {
    return AgentFrame.newBuilder()
        .setSentAt(clock.getAsLong())
        .setQuarantineReason(getQuarantineReason())
        .setRoundTripMicros((int) roundTripMicros);
  }

  /** Why the host cannot run tasks; empty if it can. */
  public String getQuarantineReason() {
    return hostMonitor.getQuarantineReason();
  }

  public boolean isIdle() {
    return slots.stream().allMatch(slot -> slot.attempts.isEmpty() && !slot.revoking);
  }

  /** Whether time limits and prefetch timeouts need frequent ticks. */
  public boolean isBusy() {
    return clock.getAsLong() - lastAssignedAtMillis < 1000 || !isIdle();
  }

  /** Whether the agent has drained, and has no outcome left to report. */
  public boolean hasLeft() {
    return left
        || (draining
            && leaseSettings == null
            && isIdle()
            && reporter.outbox.listUnacknowledged().stream().noneMatch(AgentMessage::hasOutcomes));
  }

  /** Why the agent cannot continue, such as a rejection by the coordinator; otherwise null. */
  public @Nullable CoordinatorRpcException getConnectionFailure() {
    return connectionFailure;
  }
}
