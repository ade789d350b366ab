package dev.pumphouse.coordinator.core.placement;

import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.core.state.ClusterState;
import dev.pumphouse.coordinator.core.state.TaskOwner;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Spreads each session's {@code min_warm_workers} evenly over the agents, and tells each agent its
 * share. A share moves only to restore that balance, since a move discards initialised workers.
 */
public final class WarmWorkerPlanner {
  private final ClusterState state;
  private final Set<AgentPlacement> availableAgents;

  /** The owners that have any {@link OwnerPlacement#warmWorkerShares}. */
  private final Set<OwnerPlacement> plannedOwners = new LinkedHashSet<>();

  private boolean updateRequested;

  WarmWorkerPlanner(ClusterState state, Set<AgentPlacement> availableAgents) {
    this.state = state;
    this.availableAgents = availableAgents;
  }

  /** Must be called when a session's lease begins or ends, or an agent's availability changes. */
  public void requestUpdate() {
    updateRequested = true;
  }

  void updateShares() {
    if (!updateRequested) {
      return;
    }
    updateRequested = false;
    state.listSessions().stream()
        .filter(session -> getRequestedCount(session) > 0)
        .map(OwnerPlacement::of)
        .forEach(plannedOwners::add);
    Map<AgentPlacement, Integer> totals = new HashMap<>();
    for (OwnerPlacement owner : plannedOwners) {
      removeExcessShares(owner);
      owner.warmWorkerShares.forEach((agent, share) -> totals.merge(agent, share, Integer::sum));
    }
    for (OwnerPlacement owner : plannedOwners) {
      balanceShares(owner, totals);
      sendShares(owner);
    }
    plannedOwners.removeIf(owner -> owner.warmWorkerShares.isEmpty());
  }

  private static long getRequestedCount(TaskOwner owner) {
    return owner.isLeased() ? Integer.toUnsignedLong(owner.getProfile().getMinWarmWorkers()) : 0;
  }

  private static long countPlannedWorkers(OwnerPlacement owner) {
    return owner.warmWorkerShares.values().stream().mapToLong(share -> share).sum();
  }

  /** Sets to zero the shares that an agent cannot keep, or that an earlier client requested. */
  private void removeExcessShares(OwnerPlacement owner) {
    Requirements requirements = Requirements.ofWarmWorker(owner.owner.getProfile());
    boolean excessive = countPlannedWorkers(owner) > getRequestedCount(owner.owner);
    owner.warmWorkerShares.replaceAll(
        (agent, share) ->
            !excessive
                    && availableAgents.contains(agent)
                    && requirements.isSatisfiedBy(agent.agent.spec)
                ? share
                : 0);
  }

  /** {@code totals} has each agent's warm workers, of all sessions. */
  private void balanceShares(OwnerPlacement owner, Map<AgentPlacement, Integer> totals) {
    Requirements requirements = Requirements.ofWarmWorker(owner.owner.getProfile());
    Map<AgentPlacement, Integer> shares = owner.warmWorkerShares;
    Comparator<AgentPlacement> byShare =
        Comparator.comparingInt(agent -> shares.getOrDefault(agent, 0));
    List<AgentPlacement> agents =
        availableAgents.stream()
            .filter(agent -> requirements.isSatisfiedBy(agent.agent.spec))
            .toList();
    for (long missingCount = getRequestedCount(owner.owner) - countPlannedWorkers(owner);
        ;
        missingCount--) {
      AgentPlacement receiver =
          agents.stream()
              .filter(
                  agent ->
                      totals.getOrDefault(agent, 0)
                          < Protocol.MAX_WORKERS_PER_SLOT * agent.slots.size())
              .min(byShare.thenComparingInt(agent -> totals.getOrDefault(agent, 0)))
              .orElse(null);
      if (receiver == null) {
        return;
      }
      if (missingCount <= 0) {
        AgentPlacement donor = Collections.max(agents, byShare);
        if (shares.getOrDefault(donor, 0) <= shares.getOrDefault(receiver, 0) + 1) {
          return;
        }
        shares.merge(donor, -1, Integer::sum);
        totals.merge(donor, -1, Integer::sum);
      }
      shares.merge(receiver, 1, Integer::sum);
      totals.merge(receiver, 1, Integer::sum);
    }
  }

  private static void sendShares(OwnerPlacement owner) {
    owner.warmWorkerShares.forEach(
        (agent, share) -> {
          if (agent.presence.connection != null) {
            agent.presence.connection.sendWarmWorkerCount(owner.owner, share);
          }
        });
    owner.warmWorkerShares.values().removeIf(share -> share == 0);
  }
}
