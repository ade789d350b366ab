package dev.pumphouse.coordinator.core.placement;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.coordinator.core.state.MemoryUsage;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Keeps all circuit breakers within {@code maxBytes}, by closing those of the definitions that were
 * updated least recently. It refers to no definition, and so keeps no code in memory.
 */
final class DefinitionHealthCache {
  private final MemoryUsage memory;
  private final long maxBytes;
  private final Map<DefinitionHealth, Long> byteCounts = new LinkedHashMap<>();
  private long totalBytes;

  DefinitionHealthCache(MemoryUsage memory, long maxBytes) {
    this.memory = memory;
    this.maxBytes = maxBytes;
  }

  /** Must follow each change of {@code health}. */
  void recountBytes(DefinitionHealth health) {
    if (byteCounts.containsKey(health)) {
      removeEntry(health);
    }
    long bytes = health.estimateBytes();
    if (bytes > 0) {
      byteCounts.put(health, bytes);
      addBytes(bytes);
    }
    while (totalBytes > maxBytes && byteCounts.size() > 1) {
      DefinitionHealth oldest = byteCounts.keySet().iterator().next();
      removeEntry(oldest);
      oldest.forgetAgents(agentId -> true);
    }
  }

  private void removeEntry(DefinitionHealth health) {
    addBytes(-requireNonNull(byteCounts.remove(health)));
  }

  private void addBytes(long delta) {
    totalBytes += delta;
    memory.failureRecordBytes += delta;
  }
}
