package dev.pumphouse.coordinator.loop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Throwables;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.model.ClockReading;
import dev.pumphouse.coordinator.core.model.Effect;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.model.TransactionResult;
import dev.pumphouse.coordinator.store.BlobStore;
import dev.pumphouse.coordinator.store.Journal;
import dev.pumphouse.coordinator.store.StoreException;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the core, one iteration at a time. An iteration applies all queued events, commits their
 * changes, and only then performs their effects. Events that arrive meanwhile form the next
 * iteration, which gives group commit without a timer.
 */
public final class EventLoop implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(EventLoop.class);
  private static final long STALL_TIMEOUT_MILLIS = 5000;

  /** Unary calls are rejected above this queue length. Flow control bounds the streams. */
  private static final int MAX_PENDING_EVENTS = 10_000;

  private final BlobStore blobStore;
  private final CoordinatorCore core;
  private final Journal journal;
  private final StoreMaintenance maintenance;
  private final BlockingQueue<Consumer<CoordinatorCore>> eventQueue = new LinkedBlockingQueue<>();
  private final Set<Consumer<RequestRejectedException>> stopListeners =
      ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Void> termination = new CompletableFuture<>();

  private volatile long lastIterationAtMillis = Threads.getMonotonicMillis();

  // Used only by the loop's thread.
  private boolean running = true;
  private final List<Runnable> afterCommitActions = new ArrayList<>();
  private LongConsumer commitTimer = nanos -> {};
  private long lastChangeAtMillis;

  /** Starts the loop's thread. {@code core} must already be restored from {@code journal}. */
  public EventLoop(CoordinatorCore core, Journal journal, BlobStore blobStore) {
    this.core = core;
    this.journal = journal;
    this.blobStore = blobStore;
    this.maintenance = new StoreMaintenance(journal, blobStore, this::failNextIteration);
    Threads.start("coordinator", this::runLoop);
  }

  public BlobStore getBlobStore() {
    return blobStore;
  }

  /** Completes when the loop stops, exceptionally if a failure stopped it. */
  public CompletableFuture<Void> getTermination() {
    return termination;
  }

  /**
   * False after the loop has stopped, and while an iteration takes so long that a standby may have
   * taken over.
   */
  public boolean isResponsive() {
    return !termination.isDone()
        && Threads.getMonotonicMillis() - lastIterationAtMillis < STALL_TIMEOUT_MILLIS;
  }

  public void setCommitTimer(LongConsumer timer) {
    postEvent(unused -> commitTimer = timer);
  }

  public void postEvent(Consumer<CoordinatorCore> event) {
    eventQueue.add(event);
  }

  /** As {@link #callCore}, for a {@code query} that changes nothing and so may fail on its own. */
  public <T> CompletableFuture<T> queryAdminApi(Function<AdminApi, T> query) {
    return callCore(
        current -> {
          try {
            return query.apply(current.getAdminApi());
          } catch (RequestRejectedException rejection) {
            throw rejection;
          } catch (RuntimeException failure) {
            LOG.error("A query failed", failure);
            throw RequestRejectedException.conflict(
                "internal error in the coordinator: " + failure);
          }
        });
  }

  /**
   * Completes with the result or rejection of {@code operation}, once its changes are durable. Any
   * other exception stops the loop, since the operation may have been applied in part.
   */
  public <T> CompletableFuture<T> callCore(Function<CoordinatorCore, T> operation) {
    CompletableFuture<T> response = new CompletableFuture<>();
    if (eventQueue.size() > MAX_PENDING_EVENTS) {
      response.completeExceptionally(
          new RequestRejectedException(
              RequestRejectedException.Kind.TRY_AGAIN, "the coordinator is overloaded"));
      return response;
    }
    Consumer<RequestRejectedException> listener = response::completeExceptionally;
    addStopListener(listener);
    postEvent(
        current -> {
          try {
            T value = operation.apply(current);
            afterCommitActions.add(() -> response.complete(value));
          } catch (RequestRejectedException rejection) {
            afterCommitActions.add(() -> response.completeExceptionally(rejection));
          }
          afterCommitActions.add(() -> removeStopListener(listener));
        });
    return response;
  }

  /** Calls {@code listener} when the loop stops, or at once if the loop has already stopped. */
  public void addStopListener(Consumer<RequestRejectedException> listener) {
    stopListeners.add(listener);
    if (termination.isDone()) {
      rejectPendingCalls();
    }
  }

  public void removeStopListener(Consumer<RequestRejectedException> listener) {
    stopListeners.remove(listener);
  }

  private void runLoop() {
    List<Consumer<CoordinatorCore>> events = new ArrayList<>();
    try {
      while (running) {
        eventQueue.drainTo(events);
        long wakeAtMillis = runIteration(events);
        events.clear();
        if (running) {
          maintenance.startDueJob(core, lastIterationAtMillis, lastChangeAtMillis);
          long timeoutMillis = wakeAtMillis - Threads.getMonotonicMillis();
          Optional.ofNullable(eventQueue.poll(timeoutMillis, MILLISECONDS)).ifPresent(events::add);
        }
      }
    } catch (InterruptedException | RuntimeException | Error failure) {
      stopWithFailure(failure);
    } finally {
      maintenance.close();
      termination.complete(null);
      rejectPendingCalls();
    }
  }

  /** Returns the monotonic time at which the next iteration is due. */
  private long runIteration(List<Consumer<CoordinatorCore>> events) {
    long now = Threads.getMonotonicMillis();
    core.beginTransaction(new ClockReading(System.currentTimeMillis(), now));
    events.forEach(event -> event.accept(core));
    TransactionResult transaction = core.finishTransaction();

    long commitStartNanos = System.nanoTime();
    journal.commit(transaction);
    if (transaction.commit().getChangesCount() > 0) {
      lastChangeAtMillis = now;
      commitTimer.accept(System.nanoTime() - commitStartNanos);
    }
    lastIterationAtMillis = now;
    transaction.effects().forEach(Effect::execute);
    afterCommitActions.forEach(Runnable::run);
    afterCommitActions.clear();
    return now + core.getMillisUntilDue();
  }

  private void failNextIteration(Throwable failure) {
    postEvent(
        unused -> {
          Throwables.throwIfUnchecked(failure);
          throw new IllegalStateException(failure);
        });
  }

  private void stopWithFailure(Throwable failure) {
    if (failure instanceof StoreException) {
      LOG.error(
          "Stopping after a store failure; no uncommitted change was acknowledged: {}",
          failure.getMessage());
    } else {
      LOG.error(
          "Stopping after an internal error: the coordinator's state may be inconsistent", failure);
    }
    termination.completeExceptionally(failure);
  }

  private void rejectPendingCalls() {
    RequestRejectedException stopped =
        new RequestRejectedException(
            RequestRejectedException.Kind.TRY_AGAIN, "the coordinator has stopped");
    for (Consumer<RequestRejectedException> listener : List.copyOf(stopListeners)) {
      if (stopListeners.remove(listener)) {
        listener.accept(stopped);
      }
    }
  }

  /** Stops the loop after one more iteration, and waits for that. */
  @Override
  public void close() {
    postEvent(unused -> running = false);
    termination.exceptionally(logged -> null).join();
  }
}
