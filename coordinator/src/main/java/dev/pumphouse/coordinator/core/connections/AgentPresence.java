package dev.pumphouse.coordinator.core.connections;

import dev.pumphouse.coordinator.core.state.Agent;
import dev.pumphouse.coordinator.core.state.Task;
import org.jspecify.annotations.Nullable;

/** What the coordinator knows of an agent from its streams. A restart discards this state. */
public final class AgentPresence {
  public @Nullable AgentConnection connection;
  public long lastReceivedAtMillis;

  /** The time of the newest hello, on the agent's clock. */
  public long lastHelloSentAt;

  public long roundTripMicros;
  public long endedAttemptCount;

  /** The {@code AgentFrame.quarantine_reason} of the agent's last frame. */
  public String quarantineReason = "";

  private AgentPresence() {}

  public static AgentPresence of(Agent agent) {
    if (agent.presenceAttachment == null) {
      agent.presenceAttachment = new AgentPresence();
    }
    return (AgentPresence) agent.presenceAttachment;
  }

  /** Returns null if {@code task} is not assigned, or its agent is disconnected. */
  public static @Nullable AgentConnection findConnection(Task task) {
    return task.slot == null ? null : of(task.slot.agent).connection;
  }

  public boolean isQuarantined() {
    return !quarantineReason.isEmpty();
  }
}
