package dev.pumphouse.coordinator.core.peers;

import dev.pumphouse.coordinator.core.connections.CallRouter;
import dev.pumphouse.coordinator.core.connections.FlushScheduler;
import dev.pumphouse.coordinator.core.model.CommitHistory;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.placement.Placement;
import dev.pumphouse.coordinator.core.placement.SchedulingQueues;
import dev.pumphouse.coordinator.core.state.ClusterState;
import dev.pumphouse.coordinator.core.state.Transaction;
import dev.pumphouse.coordinator.core.tasks.MemoryManager;
import dev.pumphouse.coordinator.core.tasks.TaskLifecycle;

/** The collaborators that the handling of both clients and agents needs. */
public record PeerContext(
    ClusterState state,
    CommitHistory history,
    Transaction transaction,
    CoreClock clock,
    LeasePolicy leases,
    FlushScheduler flushScheduler,
    SchedulingQueues queues,
    Placement placement,
    TaskLifecycle lifecycle,
    CallRouter calls) {
  MemoryManager memory() {
    return lifecycle.memory();
  }
}
