package dev.pumphouse.client.internal.pump;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.core.ClientCore;
import dev.pumphouse.client.internal.ArgumentChecks;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.OutcomeAck;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The lock that all parts of a session share, the waits under that lock, and whether the session
 * has ended. Every wait condition is evaluated under the lock.
 */
public final class SessionMonitor {
  public final ReentrantLock lock = new ReentrantLock();
  public final Pump pump = new Pump(lock);
  final ClientCore core;

  /** Null until the session has ended, after which no more events arrive. */
  private volatile @Nullable String endReason;

  private @Nullable Consumer<BooleanSupplier> deadlockCheck;

  public SessionMonitor(ClientCore core) {
    this.core = core;
  }

  /** Runs {@code action} under the lock, and then flushes the messages that it has queued. */
  public <T extends @Nullable Object> T callLocked(Supplier<T> action) {
    lock.lock();
    try {
      T value = action.get();
      core.flush();
      return value;
    } finally {
      lock.unlock();
    }
  }

  /** Like {@link #callLocked}, with no result. */
  public void runLocked(Runnable action) {
    lock.lock();
    try {
      action.run();
      core.flush();
    } finally {
      lock.unlock();
    }
  }

  /** Like {@link #runLocked}, and then makes waiting threads evaluate their conditions again. */
  public void runAndSignal(Runnable action) {
    runLocked(
        () -> {
          action.run();
          pump.signalWaiters();
        });
  }

  public boolean hasEnded() {
    return endReason != null;
  }

  public void markEnded(String reason) {
    endReason = reason;
  }

  /** Requires the lock. */
  public boolean isOpen() {
    return !core.isClosing() && !hasEnded();
  }

  /** Requires the lock. */
  public void checkOpen() {
    if (!isOpen()) {
      throw createClosedError();
    }
  }

  public PumphouseException createClosedError() {
    return new PumphouseException(endReason == null ? "the session is closed" : endReason);
  }

  /**
   * Installs a check that gets the condition of each unbounded wait for a task, and throws if the
   * wait could never end. Must be called before the application has the session.
   */
  public void setDeadlockCheck(Consumer<BooleanSupplier> check) {
    deadlockCheck = check;
  }

  /** Precedes an unbounded wait for a task. */
  public void checkWaitCanEnd(BooleanSupplier condition) {
    Consumer<BooleanSupplier> check = deadlockCheck;
    if (check != null) {
      runLocked(() -> check.accept(condition));
    }
  }

  /** Waits with no timeout, and pumps if this is the pump's thread. */
  public void awaitCondition(BooleanSupplier condition) {
    runLocked(() -> awaitLocked(condition, Pump.NO_TIMEOUT));
  }

  /** Returns whether the condition became true within {@code maxWait}. */
  public boolean awaitCondition(BooleanSupplier condition, Duration maxWait) {
    long timeoutNanos = ArgumentChecks.toTimeoutNanos(maxWait);
    return callLocked(() -> awaitLocked(condition, timeoutNanos));
  }

  /** Like {@link #awaitCondition(BooleanSupplier)}, for a condition that needs a task to end. */
  public void awaitTasks(BooleanSupplier condition) {
    lock.lock();
    try {
      checkWaitCanEnd(condition);
      awaitLocked(condition, Pump.NO_TIMEOUT);
    } finally {
      lock.unlock();
    }
  }

  /** Requires the lock. Throws if the session ends first, or the thread is interrupted. */
  @CanIgnoreReturnValue
  public boolean awaitLocked(BooleanSupplier condition, long timeoutNanos) {
    try {
      boolean inTime =
          pump.awaitCondition(() -> condition.getAsBoolean() || hasEnded(), timeoutNanos);
      if (hasEnded() && !condition.getAsBoolean()) {
        throw createClosedError();
      }
      return inTime;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PumphouseException("interrupted while waiting", e);
    }
  }

  /** For futures, which report an interrupt and the end of the session in their own ways. */
  public void awaitConditionOrEnd(BooleanSupplier condition, long timeoutNanos)
      throws InterruptedException {
    lock.lock();
    try {
      var unused = pump.awaitCondition(() -> condition.getAsBoolean() || hasEnded(), timeoutNanos);
    } finally {
      lock.unlock();
    }
  }

  /** Makes waiting threads evaluate their conditions again when {@code future} completes. */
  public void signalWhenDone(CompletableFuture<?> future) {
    // Through allOf, so that this does not count as one of the application's dependent stages.
    var unused =
        CompletableFuture.allOf(future)
            .whenComplete((value, failure) -> runLocked(pump::signalWaiters));
  }

  /** Waits until the coordinator has stored every message, and its earlier events have arrived. */
  public void syncWithCoordinator() {
    lock.lock();
    try {
      core.sendAcknowledgements();
      long sequence =
          core.sendMessage(
              ClientMessage.newBuilder().setOutcomeAck(OutcomeAck.getDefaultInstance()));
      core.flush();
      pump.awaitWithoutPumping(() -> core.isStored(sequence) || hasEnded());
      checkOpen();
    } finally {
      lock.unlock();
    }
  }
}
