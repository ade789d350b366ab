package dev.pumphouse.coordinator.core;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.proto.AgentFrame;
import dev.pumphouse.proto.AgentHello;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.Assign;
import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.OutcomeBatch;
import dev.pumphouse.proto.Reply;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.ToAgentFrame;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Holds each assigned attempt until a test reports its outcome. */
final class FakeAgent extends Peer<ToAgentFrame> {
  /** {@code name} is the task's name, or else its definition's name. */
  record HeldAttempt(long attemptId, int slot, String name, Assign assign) {}

  final AgentSpec spec;
  final List<HeldAttempt> heldAttempts = new ArrayList<>();
  final List<AgentInstruction> instructions = new ArrayList<>();
  private final Map<List<Long>, String> definitionNames = new HashMap<>();
  private long sequence;

  /** The session ids that the next hello lists. */
  final List<Long> listedSessions = new ArrayList<>();

  /** What every frame reports. */
  String quarantineReason = "";

  /** The id of the agent that this agent's hello claims to replace. */
  String replacedAgentId = "";

  FakeAgent(Cluster cluster, AgentSpec spec) {
    super(cluster);
    this.spec = spec;
  }

  void connect() {
    openStream();
    sequence = 0;
    cluster.runTransaction(core -> core.onAgentFrame(stream, buildHello()));
  }

  AgentFrame buildHello() {
    return newFrameBuilder()
        .setSentAt(cluster.getMonotonicMillis())
        .setHello(
            AgentHello.newBuilder()
                .setSpec(spec)
                .setReplaces(replacedAgentId)
                .addAllSessions(listedSessions)
                .addAllHeldAttempts(heldAttempts.stream().map(HeldAttempt::attemptId).toList()))
        .build();
  }

  private AgentFrame.Builder newFrameBuilder() {
    return AgentFrame.newBuilder().setQuarantineReason(quarantineReason);
  }

  void disconnect() {
    stopHeartbeats();
    cluster.runTransaction(core -> core.onAgentClosed(stream));
  }

  /** Returns the names of the held tasks, in the order of assignment. */
  List<String> listTaskNames() {
    return heldAttempts.stream().map(HeldAttempt::name).toList();
  }

  HeldAttempt findAttempt(String name) {
    return heldAttempts.stream()
        .filter(attempt -> attempt.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new AssertionError(name + " is not among " + listTaskNames()));
  }

  /** Reports a duration of one second, so that no task of the same definition is prefetched. */
  void completeTask(String name) {
    endAttempt(name, TaskOutcome.newBuilder().setState(State.STATE_COMPLETED).setMicros(1_000_000));
  }

  void completeQuickly(String name) {
    endAttempt(name, TaskOutcome.newBuilder().setState(State.STATE_COMPLETED).setMicros(100));
  }

  /** Reports a duration of one second, which includes the worker's start. */
  void completeAsFirstInWorker(String name) {
    TaskOutcome.Builder outcome = TaskOutcome.newBuilder().setState(State.STATE_COMPLETED);
    endAttempt(
        name,
        newMessageBuilder(name)
            .setOutcomes(
                toOutcomeBatch(findAttempt(name).attemptId(), outcome.setMicros(1_000_000)))
            .setFirstInWorker(true));
  }

  void completeWith(String name, ByteString value) {
    endAttempt(name, TaskOutcome.newBuilder().setState(State.STATE_COMPLETED).setValue(value));
  }

  void failTask(String name) {
    endAttempt(
        name, TaskOutcomes.of(State.STATE_FAILED, Cause.CAUSE_EXCEPTION, "it broke").toBuilder());
  }

  void failToStart(String name, StartFailure startFailure) {
    failToStart(name, startFailure, Cause.CAUSE_WORKER_START);
  }

  void failToStart(String name, StartFailure startFailure, Cause cause) {
    endAttempt(
        name,
        TaskOutcomes.of(State.STATE_FAILED, cause, "cannot start").toBuilder()
            .setStartFailure(startFailure));
  }

  void endAttempt(String name, TaskOutcome.Builder outcome) {
    endAttempt(
        name,
        newMessageBuilder(name)
            .setOutcomes(toOutcomeBatch(findAttempt(name).attemptId(), outcome)));
  }

  static OutcomeBatch toOutcomeBatch(long attemptId, TaskOutcome.Builder outcome) {
    return new OutcomeBatchBuilder(outcome.build()).add(attemptId, outcome.build()).build();
  }

  private void endAttempt(String name, AgentMessage.Builder message) {
    heldAttempts.remove(findAttempt(name));
    send(message);
  }

  /** Requeues the tasks that are prefetched behind the task {@code name}. */
  void requeueTasksBehind(String name) {
    HeldAttempt kept = findAttempt(name);
    heldAttempts.removeIf(
        attempt -> attempt.slot() == kept.slot() && attempt.attemptId() != kept.attemptId());
    send(newMessageBuilder(name).setRequeued(true));
  }

  void callHandler(String name, long number) {
    send(
        newMessageBuilder(name)
            .setCall(
                Call.newBuilder()
                    .setAttemptId(findAttempt(name).attemptId())
                    .setNumber(number)
                    .setTimeoutMillis(5000)));
  }

  List<Reply> listReplies() {
    return instructions.stream()
        .filter(AgentInstruction::hasReply)
        .map(AgentInstruction::getReply)
        .toList();
  }

  List<Long> listStoppedAttemptIds() {
    return instructions.stream()
        .filter(AgentInstruction::hasStop)
        .map(instruction -> instruction.getStop().getAttemptId())
        .toList();
  }

  AgentMessage.Builder newMessageBuilder(String name) {
    return AgentMessage.newBuilder()
        .setAttemptId(findAttempt(name).attemptId())
        .setSlot(findAttempt(name).slot());
  }

  void send(AgentMessage.Builder message) {
    AgentFrame frame = newFrameBuilder().addMessages(message).setSequence(++sequence).build();
    cluster.runTransaction(core -> core.onAgentFrame(stream, frame));
  }

  @Override
  void sendHeartbeat(CoordinatorCore core) {
    core.onAgentFrame(stream, newFrameBuilder().build());
  }

  @Override
  void onFrame(ToAgentFrame frame) {
    for (AgentInstruction instruction : frame.getInstructionsList()) {
      instructions.add(instruction);
      if (instruction.hasDefine()) {
        Definition definition = instruction.getDefine().getDefine().getDefinition();
        definitionNames.put(
            List.of(instruction.getSession(), definition.getId()), definition.getName());
      }
      Assign assign = instruction.getAssign();
      long attemptId = assign.getFirstAttemptId();
      for (long task : assign.getTasksList()) {
        String taskName =
            cluster.taskNames.getOrDefault(List.of(instruction.getSession(), task), "");
        heldAttempts.add(
            new HeldAttempt(
                attemptId++,
                assign.getSlot(),
                taskName.isEmpty()
                    ? definitionNames.get(List.of(instruction.getSession(), assign.getDefinition()))
                    : taskName,
                assign));
      }
    }
  }
}
