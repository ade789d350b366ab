package dev.pumphouse.coordinator.core.connections;

import dev.pumphouse.coordinator.core.state.TaskOwner;
import dev.pumphouse.proto.Publish;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The client and the agents that are connected to one owner. A restart discards this state. */
public final class OwnerPresence {
  public @Nullable ClientConnection client;
  public long lastReceivedAtMillis;

  /** The agents that may have workers of the owner. */
  final Set<AgentConnection> hostingAgents = new LinkedHashSet<>();

  /** The agents that were told to stop the owner's workers, and have not confirmed. */
  final Set<AgentConnection> droppingAgents = new LinkedHashSet<>();

  /** The handler calls that await a reply, by attempt id and call number. */
  final Map<Long, Map<Long, CallRouter.PendingCall>> pendingCalls = new LinkedHashMap<>();

  private final TaskOwner owner;

  private OwnerPresence(TaskOwner owner) {
    this.owner = owner;
  }

  public static OwnerPresence of(TaskOwner owner) {
    if (owner.presenceAttachment == null) {
      owner.presenceAttachment = new OwnerPresence(owner);
    }
    return (OwnerPresence) owner.presenceAttachment;
  }

  /** Whether a client holds the lease and is connected. */
  public boolean isAttached() {
    return owner.isLeased() && client != null;
  }

  /** {@code replacedBytes} is the size of the entry that had the same key, or zero. */
  public void sendBlackboardChange(Publish entry, long replacedBytes) {
    hostingAgents.forEach(agent -> agent.sendBlackboardChange(owner, entry, replacedBytes));
  }

  /** Tells every agent to stop the owner's workers and discard the owner's data. */
  public void dropWorkers() {
    List.copyOf(hostingAgents).forEach(agent -> agent.sendDrop(owner));
  }

  public boolean isDroppingWorkers() {
    return !droppingAgents.isEmpty();
  }
}
