package dev.pumphouse.client.internal.pump;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs handlers and listeners one at a time, on one thread of the application. Every wait goes
 * through the pump, so that a wait on that thread still answers the calls of the awaited tasks.
 *
 * <p>The caller holds the session's lock, except for {@link #pumpCallbacks} and {@link
 * #attachExecutor}.
 */
public final class Pump {
  public static final long NO_TIMEOUT = Long.MAX_VALUE;

  final ReentrantLock lock;
  private final Condition changed;
  private final ArrayDeque<Runnable> callbacks = new ArrayDeque<>();

  private @Nullable Thread owner = Thread.currentThread();
  private @Nullable Thread dispatchingThread;
  private @Nullable PumpDriver driver;
  private boolean started;
  boolean closed;

  /** Whether a task has ended since the pump's thread last pumped. */
  private boolean hasEndedTask;

  Pump(ReentrantLock lock) {
    this.lock = lock;
    this.changed = lock.newCondition();
  }

  /** Waiting threads see the callback at the next {@link #signalWaiters}. */
  public void postCallback(Runnable callback) {
    callbacks.add(callback);
  }

  /**
   * Ends a sleep in {@link #pumpCallbacks} even with no listener, so that a polling loop continues.
   */
  public void recordTaskEnded() {
    hasEndedTask = true;
  }

  /** Must follow every change that can make a wait condition true. */
  public void signalWaiters() {
    changed.signalAll();
    if (driver != null && hasWork()) {
      driver.signalWork();
    }
  }

  /** Whether callbacks are queued, and no thread is dispatching them. */
  boolean hasWork() {
    return dispatchingThread == null && !callbacks.isEmpty();
  }

  /** Whether this thread or an executor is about to dispatch queued callbacks. */
  public boolean isAboutToDispatch() {
    return (driver != null || isOwnThread())
        && !isInCallback()
        && (dispatchingThread != null || !callbacks.isEmpty());
  }

  /** Whether the application has begun to pump. */
  public boolean hasStarted() {
    return started;
  }

  public boolean isOwnThread() {
    return Thread.currentThread().equals(owner);
  }

  public boolean isInCallback() {
    return Thread.currentThread().equals(dispatchingThread);
  }

  public int pumpCallbacks(long maxWaitNanos) throws InterruptedException {
    lock.lock();
    try {
      if (isInCallback()) {
        return 0;
      }
      if (!isOwnThread()) {
        throw createWrongThreadError();
      }
      started = true;
      for (long remainingNanos = maxWaitNanos;
          remainingNanos > 0 && callbacks.isEmpty() && !hasEndedTask && !closed; ) {
        remainingNanos = changed.awaitNanos(remainingNanos);
      }
      hasEndedTask = false;
      return isOwnThread() ? dispatchCallbacks(NO_TIMEOUT) : 0; // attach() may have moved the pump.
    } finally {
      lock.unlock();
    }
  }

  private IllegalStateException createWrongThreadError() {
    String ownerDescription =
        driver != null || owner == null
            ? "the executor given to attach()"
            : "thread \""
                + owner.getName()
                + "\", which opened the client; attach(executor) moves it";
    return new IllegalStateException(
        "pump() was called on thread \"%s\", but the pump belongs to %s"
            .formatted(Thread.currentThread().getName(), ownerDescription));
  }

  /**
   * Returns whether the condition became true in time. On the pump's thread, also dispatches the
   * callbacks that are queued by then, so a task's listeners have run when a wait for the task
   * returns.
   */
  boolean awaitCondition(BooleanSupplier condition, long maxWaitNanos) throws InterruptedException {
    long startNanos = maxWaitNanos == NO_TIMEOUT ? 0 : System.nanoTime();
    while (true) {
      boolean satisfied = condition.getAsBoolean();
      if (isInCallback()) {
        if (satisfied) {
          return true;
        }
        throw new IllegalStateException(
            "a handler or listener must not wait for tasks, since the pump could not serve them"
                + " meanwhile: use future() instead");
      }
      boolean dispatched = false;
      if (isOwnThread()) {
        started = true;
        hasEndedTask = false;
        dispatched = dispatchCallbacks(NO_TIMEOUT) > 0;
      }
      long remainingNanos =
          maxWaitNanos == NO_TIMEOUT ? NO_TIMEOUT : maxWaitNanos - (System.nanoTime() - startNanos);
      if (satisfied || remainingNanos <= 0) {
        return satisfied;
      }
      if (dispatched) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
      } else if (remainingNanos == NO_TIMEOUT) {
        changed.await();
      } else {
        var unused = changed.awaitNanos(remainingNanos);
      }
    }
  }

  /** For short waits on the coordinator, which need no handler. */
  public void awaitWithoutPumping(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      changed.awaitUninterruptibly();
    }
  }

  /** Returns whether the condition became true before the timeout or an interrupt. */
  public boolean awaitWithoutPumping(BooleanSupplier condition, Duration maxWait) {
    try {
      for (long remainingNanos = maxWait.toNanos();
          remainingNanos > 0 && !condition.getAsBoolean(); ) {
        remainingNanos = changed.awaitNanos(remainingNanos);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return condition.getAsBoolean();
  }

  /** Dispatches the queued callbacks, if this is the pump's thread. */
  public void dispatchIfOwnThread() {
    if (isOwnThread()) {
      dispatchCallbacks(NO_TIMEOUT);
    }
  }

  /** Makes this the pump's thread, and dispatches for about {@code maxNanos}. */
  void dispatchOnThisThread(long maxNanos) {
    owner = Thread.currentThread();
    dispatchCallbacks(maxNanos);
  }

  /** Dispatches the callbacks that are queued now, with the lock released around each. */
  private int dispatchCallbacks(long maxNanos) {
    if (!hasWork()) {
      return 0;
    }
    dispatchingThread = Thread.currentThread();
    long startNanos = System.nanoTime();
    int dispatched = 0;
    try {
      // A callback may call attach(), after which the rest belong to the executor.
      for (int queuedCount = callbacks.size(); dispatched < queuedCount && isOwnThread(); ) {
        runUnlocked(callbacks.remove());
        dispatched++;
        if (maxNanos != NO_TIMEOUT && System.nanoTime() - startNanos >= maxNanos) {
          break;
        }
      }
    } finally {
      dispatchingThread = null;
      signalWaiters();
    }
    return dispatched;
  }

  /** Runs the application's code, with the lock released however often this thread holds it. */
  public void runUnlocked(Runnable callback) {
    int holdCount = lock.getHoldCount();
    for (int i = 0; i < holdCount; i++) {
      lock.unlock();
    }
    try {
      callback.run();
    } finally {
      for (int i = 0; i < holdCount; i++) {
        lock.lock();
      }
    }
  }

  public void attachExecutor(Executor executor) {
    PumpDriver newDriver = new PumpDriver(this, executor);
    lock.lock();
    try {
      if (driver != null) {
        driver.stop();
      }
      driver = newDriver;
      started = true;
      // The executor's thread becomes known when it runs a slice. Swing's thread cannot run one
      // during this call, and may wait for a task immediately afterwards.
      Thread caller = Thread.currentThread();
      owner = caller.getClass().getName().equals("java.awt.EventDispatchThread") ? caller : null;
    } finally {
      lock.unlock();
    }
    newDriver.start();
  }

  /** The executor has rejected a slice, so callbacks wait for the next {@link #attachExecutor}. */
  void detachExecutor() {
    driver = null;
    signalWaiters();
  }

  public void close() {
    closed = true;
    changed.signalAll();
    if (driver != null) {
      driver.signalWork();
    }
  }
}
