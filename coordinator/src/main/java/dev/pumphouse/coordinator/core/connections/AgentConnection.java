package dev.pumphouse.coordinator.core.connections;

import dev.pumphouse.common.protocol.DefinitionTable;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.state.Agent;
import dev.pumphouse.coordinator.core.state.BoundDefinition;
import dev.pumphouse.coordinator.core.state.Slot;
import dev.pumphouse.coordinator.core.state.TaskOwner;
import dev.pumphouse.proto.AgentDefine;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.Define;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.FrameAck;
import dev.pumphouse.proto.KeepWarm;
import dev.pumphouse.proto.Keys;
import dev.pumphouse.proto.LeaseSettings;
import dev.pumphouse.proto.Publish;
import dev.pumphouse.proto.StopAttempt;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.ToAgentFrame;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An agent's stream, and what has been sent on that stream. */
public final class AgentConnection extends PeerConnection<AgentInstruction, ToAgentFrame> {
  /** What the agent has been sent about one owner. */
  private static final class SentState {
    final DefinitionTable<Long, Object> definitions = new DefinitionTable<>();
    int profileGeneration;
    boolean blackboardSent;

    /** The last {@code KeepWarm}, without its profile. */
    KeepWarm keepWarm = KeepWarm.getDefaultInstance();
  }

  public final Agent agent;
  public final ThreadDumpRequests threadDumps = new ThreadDumpRequests(this::send);

  /** For each slot, the number of requeue messages received: see {@code Assign.epoch}. */
  private final int[] slotEpochs;

  private final Map<TaskOwner, SentState> trackedOwners = new LinkedHashMap<>();
  private final Map<Long, TaskOwner> droppingOwners = new LinkedHashMap<>();
  private @Nullable LeaseSettings unsentWelcome;

  public AgentConnection(
      FrameSink<ToAgentFrame> sink, FlushScheduler scheduler, Agent agent, LeaseSettings welcome) {
    super(sink, scheduler);
    this.agent = agent;
    this.slotEpochs = new int[agent.getSlots().size()];
    this.unsentWelcome = welcome;
    requestFlush();
  }

  public int getEpoch(Slot slot) {
    return slotEpochs[slot.index];
  }

  public void incrementEpoch(Slot slot) {
    slotEpochs[slot.index]++;
  }

  public void sendInstruction(TaskOwner owner, AgentInstruction.Builder instruction) {
    send(instruction.setSession(owner.id).build());
  }

  public void sendStop(long attemptId, StopSpec spec) {
    send(
        AgentInstruction.newBuilder()
            .setStop(StopAttempt.newBuilder().setAttemptId(attemptId).setSpec(spec))
            .build());
  }

  /**
   * Records that the agent may have workers of {@code owner}, so that the agent is later told to
   * stop them. Sends none of the owner's data.
   */
  public void trackOwner(TaskOwner owner) {
    getSentState(owner);
  }

  private SentState getSentState(TaskOwner owner) {
    return trackedOwners.computeIfAbsent(
        owner,
        unused -> {
          OwnerPresence.of(owner).hostingAgents.add(this);
          return new SentState();
        });
  }

  /**
   * Sends the owner's blackboard, once, and subscribes the agent to its changes. The agent must
   * hold a task of {@code owner}, or be about to get a task or a warm worker.
   */
  public void sendBlackboard(TaskOwner owner) {
    SentState sent = getSentState(owner);
    if (sent.blackboardSent) {
      return;
    }
    sent.blackboardSent = true;

    for (Publish entry : owner.getBlackboard()) {
      sendInstruction(owner, AgentInstruction.newBuilder().setPublish(entry));
    }
    sendInstruction(
        owner,
        AgentInstruction.newBuilder()
            .setKeys(
                Keys.newBuilder()
                    .addAllKeys(owner.getBlackboard().stream().map(Publish::getKey).toList())));
  }

  void sendBlackboardChange(TaskOwner owner, Publish entry, long replacedBytes) {
    if (getSentState(owner).blackboardSent) {
      // The replaced value may still be waiting in the stream.
      sendBacklog.addDiscardableBytes(Math.min(replacedBytes, sink.getPendingBytes()));
      sendInstruction(owner, AgentInstruction.newBuilder().setPublish(entry));
    }
  }

  /**
   * Sends what the agent lacks to run tasks of {@code definition}: blackboard, profile and code.
   */
  public void sendDefinition(BoundDefinition definition) {
    SentState sent = getSentState(definition.owner);
    Definition spec = definition.spec;
    if (definition.identity.equals(sent.definitions.get(spec.getId()))) {
      return;
    }
    sendBlackboard(definition.owner);
    boolean clearTable =
        sent.definitions.add(spec.getId(), definition.identity, spec.getSerializedSize());
    AgentDefine.Builder define =
        AgentDefine.newBuilder()
            .setDefine(Define.newBuilder().setDefinition(spec).setClearTable(clearTable))
            .setClientGeneration(definition.generation);
    if (sent.profileGeneration != definition.generation) {
      sent.profileGeneration = definition.generation;
      define.setProfile(definition.profile);
    }
    sendInstruction(definition.owner, AgentInstruction.newBuilder().setDefine(define));
  }

  /**
   * Tells the agent how many warm workers of the owner's current profile to keep, if that has
   * changed.
   */
  public void sendWarmWorkerCount(TaskOwner owner, int workerCount) {
    if (workerCount == 0 && !trackedOwners.containsKey(owner)) {
      return; // The agent has been told to drop the owner, or does not know it.
    }
    SentState sent = getSentState(owner);
    KeepWarm.Builder keepWarm =
        KeepWarm.newBuilder()
            .setWorkerCount(workerCount)
            .setClientGeneration(workerCount == 0 ? 0 : owner.generation);
    if (keepWarm.build().equals(sent.keepWarm)) {
      return;
    }
    sent.keepWarm = keepWarm.build();
    if (workerCount > 0) {
      sendBlackboard(owner); // An init may read it.
      if (sent.profileGeneration != owner.generation) {
        sent.profileGeneration = owner.generation;
        keepWarm.setProfile(owner.getProfile());
      }
    }
    sendInstruction(owner, AgentInstruction.newBuilder().setKeepWarm(keepWarm));
  }

  void sendDrop(TaskOwner owner) {
    trackedOwners.remove(owner);
    droppingOwners.put(owner.id, owner);
    OwnerPresence presence = OwnerPresence.of(owner);
    presence.hostingAgents.remove(this);
    presence.droppingAgents.add(this);
    sendInstruction(owner, AgentInstruction.newBuilder().setDropSession(true));
  }

  public void onOwnerDropped(long ownerId) {
    TaskOwner owner = droppingOwners.remove(ownerId);
    if (owner != null) {
      OwnerPresence.of(owner).droppingAgents.remove(this);
    }
  }

  /** Removes every owner's reference to this connection, whose stream has closed. */
  public void untrackOwners() {
    trackedOwners.keySet().forEach(owner -> OwnerPresence.of(owner).hostingAgents.remove(this));
    droppingOwners.values().forEach(owner -> OwnerPresence.of(owner).droppingAgents.remove(this));
  }

  @Override
  void countMessage(AgentInstruction instruction) {
    if (instruction.hasReply()) {
      sendBacklog.addRelayedBytes(instruction.getSerializedSize());
    }
  }

  @Override
  ToAgentFrame buildFrame(FrameAck ack, List<AgentInstruction> instructions, boolean lastOfFlush) {
    ToAgentFrame.Builder frame =
        ToAgentFrame.newBuilder().setAck(ack).addAllInstructions(instructions);
    if (unsentWelcome != null) {
      frame.setWelcome(unsentWelcome);
      unsentWelcome = null;
    }
    return frame.build();
  }
}
