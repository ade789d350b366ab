package dev.pumphouse.client.internal.tasks;

import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.core.tasks.OutputSink;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskSettings;
import dev.pumphouse.client.internal.pump.Pump;
import dev.pumphouse.client.internal.pump.SessionMonitor;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Submits tasks, and blocks the caller while the session has no capacity for another.
 *
 * @param areFuturesIdle returns whether no future is about to read an outcome
 * @param contextAdder adds the calling thread's trace context and MDC, and must run without the
 *     lock
 */
public record Submitter(
    SessionMonitor monitor,
    SessionCore session,
    BooleanSupplier areFuturesIdle,
    UnaryOperator<TaskSettings> contextAdder) {

  public TaskRecord submitTask(
      EncodedTask encoded, TaskSettings settings, @Nullable OutputSink outputSink) {
    TaskSettings withContext = contextAdder.apply(settings);
    return monitor.callLocked(
        () -> {
          awaitCapacity();
          return session.submits.submitTask(encoded, withContext, outputSink);
        });
  }

  /** Requires the lock. Throws if only the application could free capacity. */
  public void awaitCapacity() {
    monitor.checkOpen();
    // A handler or listener cannot wait, so it may exceed the limit slightly.
    if (session.submits.hasCapacity()
        || (monitor.pump.isInCallback() && !isBlockedIndefinitely())) {
      return;
    }
    if (session.core.isCoordinatorFull()) {
      monitor.syncWithCoordinator(); // The unsent acknowledgements may free capacity.
    }
    monitor.awaitLocked(
        () -> session.submits.hasCapacity() || isBlockedIndefinitely(), Pump.NO_TIMEOUT);
    monitor.checkOpen();
    if (!session.submits.hasCapacity() && isBlockedIndefinitely()) {
      throw session.submits.createCapacityError();
    }
  }

  /** Whether unread outcomes fill the session, and no future or listener is about to read one. */
  private boolean isBlockedIndefinitely() {
    return session.submits.isBlockedByUnreadOutcomes()
        && areFuturesIdle.getAsBoolean()
        && !monitor.pump.isAboutToDispatch();
  }
}
