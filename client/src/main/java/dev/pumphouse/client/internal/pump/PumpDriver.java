package dev.pumphouse.client.internal.pump;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.common.util.Threads;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Condition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the pump on an attached executor, one short slice at a time. A dedicated thread submits the
 * slices, so that no executor can run them on a gRPC thread.
 */
final class PumpDriver {
  private static final Logger LOG = LoggerFactory.getLogger(PumpDriver.class);

  /** Half a frame at 60 Hz, which keeps a user interface responsive. */
  private static final long SLICE_NANOS = 8_000_000;

  private final Pump pump;

  private final Condition workAvailable;
  private final Executor executor;
  private boolean sliceInFlight = true;
  private boolean stopped;

  PumpDriver(Pump pump, Executor executor) {
    this.pump = pump;

    this.workAvailable = pump.lock.newCondition();
    this.executor = requireNonNull(executor);
  }

  /**
   * The first slice is submitted from the caller's thread, so that it is ahead of any work that the
   * caller gives the executor next. Such work may wait for a task, and must find that it can pump.
   */
  void start() {
    submitSlice();
    Threads.start("pump", this::submitSlices);
  }

  /** Requires the lock. */
  void signalWork() {
    workAvailable.signal();
  }

  /** Requires the lock. Another executor has the pump now. */
  void stop() {
    stopped = true;
    workAvailable.signal();
  }

  private void submitSlices() {
    try {
      while (awaitWork()) {
        submitSlice();
      }
    } catch (RuntimeException e) {
      LOG.warn(
          "The executor rejected the pump: handlers and listeners wait for another attach()", e);
    }
  }

  private boolean awaitWork() {
    pump.lock.lock();
    try {
      while (!stopped && !pump.closed && (sliceInFlight || !pump.hasWork())) {
        workAvailable.awaitUninterruptibly();
      }
      boolean needsSlice = !stopped && !sliceInFlight && pump.hasWork();
      sliceInFlight |= needsSlice;
      return needsSlice;
    } finally {
      pump.lock.unlock();
    }
  }

  private void submitSlice() {
    try {
      executor.execute(this::runSlice);
    } catch (RuntimeException rejection) {
      detachFromPump();
      throw rejection;
    }
  }

  private void detachFromPump() {
    pump.lock.lock();
    try {
      if (!stopped) {
        pump.detachExecutor();
      }
    } finally {
      pump.lock.unlock();
    }
  }

  private void runSlice() {
    pump.lock.lock();
    try {
      if (!stopped) {
        pump.dispatchOnThisThread(SLICE_NANOS);
      }
      if (pump.closed) {
        pump.dispatchIfOwnThread(); // No slice will follow this one.
      }
    } finally {
      sliceInFlight = false;
      workAvailable.signal();
      pump.lock.unlock();
    }
  }
}
