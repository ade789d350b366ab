package dev.pumphouse.agent.core;

import com.google.protobuf.ByteString;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.Assign;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.TaskOutcome;
import org.jspecify.annotations.Nullable;

/** One attempt that this agent holds. */
public final class AssignedAttempt {
  public final long id;
  public final int slotIndex;
  public final long taskNumber;
  public final ByteString argument;
  public final ByteString submitContext;
  public final BoundDefinition boundDefinition;
  public final int attemptNumber;
  final boolean replaceable;
  final long receivedAtMillis;
  final long prefetchTimeoutMillis;

  /** When the attempt must have ended, whatever its timeout. */
  final long deadlineMillis;

  /** The length of the task's own deadline, or zero if it has none. */
  final long taskDeadlineMillis;

  /** When that length began, on this agent's clock. */
  final long taskSubmittedAtMillis;

  /** The runner sets this during a compilation or a download, which no prefetch timeout counts. */
  public boolean preparing;

  /** How long a command has from SIGTERM to SIGKILL. The runner sets it; for Java it stays zero. */
  public long graceMillis;

  /** The runner sets this if the attempt's duration includes a worker's start. */
  public boolean firstInWorker;

  /** The runner sets this when the attempt's script has been compiled. */
  public @Nullable CompiledScript compiledScript;

  boolean ended;
  long startedAtMillis;
  int pid;
  boolean startReported;
  long lastActiveAtMillis;

  /** If not zero, time limits are not checked before this time. */
  long checksResumeAtMillis;

  @Nullable TaskOutcome stopReason;
  boolean stopRequested;
  boolean killRequired;
  long killAtMillis = Long.MAX_VALUE;

  @Nullable AttemptOutput output;

  AssignedAttempt(Assign instruction, int index, BoundDefinition boundDefinition, long now) {
    this.id = instruction.getFirstAttemptId() + index;
    this.slotIndex = instruction.getSlot();
    this.taskNumber = instruction.getTasks(index);
    this.argument = instruction.getArguments(index);
    this.submitContext = instruction.getContext();
    this.boundDefinition = boundDefinition;
    this.attemptNumber = instruction.getAttempt();
    this.replaceable = instruction.getReplaceable();
    this.receivedAtMillis = now;
    this.taskDeadlineMillis = instruction.getTaskDeadlineMillis();
    this.taskSubmittedAtMillis = now + instruction.getTaskRemainingMillis() - taskDeadlineMillis;
    this.prefetchTimeoutMillis = instruction.getPrefetchTimeoutMillis();
    this.deadlineMillis =
        instruction.getDeadlineMillis() == 0
            ? Long.MAX_VALUE
            : now + instruction.getDeadlineMillis();
  }

  public Kind getKind() {
    return boundDefinition.definition().getKind();
  }

  public WorkerConfig getWorkerConfig() {
    return boundDefinition.workerConfig();
  }

  public AgentSession getSession() {
    return getWorkerConfig().session;
  }

  /** Whether the attempt has an outcome, or has been returned to the coordinator. */
  public boolean hasEnded() {
    return ended;
  }

  /** The outcome that the attempt gets unless it ends by itself. Always set before a kill. */
  public @Nullable TaskOutcome getStopReason() {
    return stopReason;
  }

  /** Whether the attempt must be killed now. */
  public boolean isKillRequired() {
    return killRequired;
  }

  AgentMessage.Builder newMessageBuilder() {
    return AgentMessage.newBuilder().setAttemptId(id).setSlot(slotIndex);
  }
}
