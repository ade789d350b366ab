package dev.pumphouse.coordinator.store;

import dev.pumphouse.coordinator.core.model.TransactionResult;
import dev.pumphouse.coordinator.core.state.Snapshot;
import java.util.Optional;
import java.util.function.Supplier;

/** Makes transactions durable. Only the event loop calls it, from one thread at a time. */
public interface Journal {

  /**
   * Returns once the changes of {@code transaction} are durable and this process is confirmed as
   * the leader. Called in every event loop iteration, with or without changes.
   */
  void commit(TransactionResult transaction);

  /**
   * If the history is larger than the state, takes a snapshot and returns a job that replaces the
   * history with it. Another thread may run the job, but only one job may run at a time.
   *
   * @param stateBytes the estimated size of the state
   */
  Optional<Runnable> planCompaction(long stateBytes, boolean idle, Supplier<Snapshot> snapshot);
}
