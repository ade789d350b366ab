package dev.pumphouse.coordinator.core.placement;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * A circuit breaker for each agent that fails the tasks of one definition. A suspended agent is
 * assigned none of those tasks. When its suspension ends, one more failure doubles the suspension,
 * and one completed task closes the breaker.
 */
final class DefinitionHealth {
  private static final int MIN_FAILURES_TO_SUSPEND = 5;
  private static final long MIN_SUSPENSION_MILLIS = 2000;
  private static final long MAX_SUSPENSION_MILLIS = 60_000;
  private static final long OVERHEAD_BYTES = 250;
  private static final long BREAKER_BYTES = 100;

  private static final class Breaker {
    int consecutiveFailureCount;
    boolean suspendable;
    long suspensionMillis;
    long suspendedUntilMillis = Long.MIN_VALUE;
  }

  /** By agent id. An agent whose last attempt completed has no entry. */
  private final Map<String, Breaker> breakers = new HashMap<>();

  void recordSuccess(String agentId) {
    breakers.remove(agentId);
  }

  /**
   * Returns whether the agent has been suspended before, and has completed nothing since.
   *
   * @param affectsAllTasks whether the definition's other tasks would fail in the same way
   */
  boolean recordFailure(String agentId, boolean affectsAllTasks) {
    Breaker breaker = breakers.computeIfAbsent(agentId, unused -> new Breaker());
    breaker.consecutiveFailureCount++;
    breaker.suspendable |=
        affectsAllTasks || breaker.consecutiveFailureCount >= MIN_FAILURES_TO_SUSPEND;
    return breaker.suspensionMillis > 0;
  }

  boolean isFailing(String agentId) {
    return breakers.containsKey(agentId);
  }

  /** Suspends the agent if it has failed often enough, and returns whether a suspension began. */
  boolean trySuspend(String agentId, long now) {
    Breaker breaker = breakers.get(agentId);
    if (breaker == null || !breaker.suspendable || now < breaker.suspendedUntilMillis) {
      return false;
    }
    breaker.suspensionMillis =
        Math.max(
            MIN_SUSPENSION_MILLIS, Math.min(MAX_SUSPENSION_MILLIS, 2 * breaker.suspensionMillis));
    breaker.suspendedUntilMillis = now + breaker.suspensionMillis;
    return true;
  }

  Set<String> listSuspendedAgents(long now) {
    return breakers.entrySet().stream()
        .filter(entry -> now < entry.getValue().suspendedUntilMillis)
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }

  /** Without a breaker, this object is part of its definition's overhead. */
  long estimateBytes() {
    return breakers.isEmpty() ? 0 : OVERHEAD_BYTES + BREAKER_BYTES * breakers.size();
  }

  void forgetAgents(Predicate<String> hasLeft) {
    breakers.keySet().removeIf(hasLeft);
  }
}
