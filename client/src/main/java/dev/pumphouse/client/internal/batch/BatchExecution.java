package dev.pumphouse.client.internal.batch;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.batch.BatchCheckpoint;
import dev.pumphouse.client.core.batch.BatchEntry;
import dev.pumphouse.client.core.batch.BatchSettings;
import dev.pumphouse.client.core.batch.BatchState;
import dev.pumphouse.client.core.batch.CheckpointEntry;
import dev.pumphouse.client.core.batch.KeyedCheckpoint;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.pump.SessionMonitor;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.proto.BatchCheckpointPage;
import dev.pumphouse.proto.BatchParameter;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Failure;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Drives a {@link BatchState}: reads the inputs from their source, and waits for outcomes. Its
 * fields are guarded by the session's lock.
 */
public final class BatchExecution<T extends @Nullable Object> {
  /** The longest time for which a slow source delays an outcome that is ready. */
  private static final long MAX_PULL_NANOS = 20_000_000;

  private record Input<T extends @Nullable Object>(
      T value,
      EncodedTask encoded,
      @Nullable CheckpointEntry earlier,
      KeyedCheckpoint.@Nullable InputKey key) {}

  private final BatchContext context;
  private final SessionMonitor monitor;
  private final BatchSettings settings;
  private final Iterator<T> inputs;
  private final Function<T, EncodedTask> encoder;
  private final BatchCheckpointReader checkpointReader;

  // A named batch has exactly one of these.
  private final @Nullable BatchCheckpoint checkpoint;
  private final @Nullable KeyedCheckpoint keyedCheckpoint;

  /** Guarded by the session's lock. */
  public final BatchState<T> state;

  /** Whether a thread is reading the source, which only one thread may do at a time. */
  private boolean pulling;

  private boolean consumerWaiting;
  private @Nullable Input<T> nextInput;
  private @Nullable Throwable sourceFailure;

  BatchExecution(
      BatchContext context,
      Iterable<T> source,
      BatchSettings settings,
      Function<T, EncodedTask> encoder) {
    this.context = context;
    this.monitor = context.monitor();
    this.settings = settings;
    OptionalLong size =
        source instanceof Collection<T> collection
            ? OptionalLong.of(collection.size())
            : settings.expectedSize() > 0
                ? OptionalLong.of(settings.expectedSize())
                : OptionalLong.empty();
    this.inputs = source.iterator();
    this.encoder = encoder;
    this.checkpointReader = new BatchCheckpointReader(context.connection(), settings.name());
    BatchCheckpointPage firstPage = readFirstPage();
    BatchCheckpoint stored = new BatchCheckpoint(settings.name(), firstPage);
    List<BatchParameter> digests =
        settings.isNamed()
            ? stored.checkParameters(settings.parameters(), context.session().core.getSessionId())
            : List.of();
    if (settings.keyFunction() == null) {
      stored.checkNotKeyed();
      this.checkpoint = settings.isNamed() ? stored : null;
      this.keyedCheckpoint = null;
    } else {
      this.checkpoint = null;
      this.keyedCheckpoint = new KeyedCheckpoint(settings.name());
      checkpointReader.forEachPage(firstPage, keyedCheckpoint::addPage);
    }
    this.state =
        monitor.callLocked(
            () -> new BatchState<>(context.session(), settings, size, digests, System::nanoTime));
  }

  private BatchCheckpointPage readFirstPage() {
    if (!settings.isNamed()) {
      return BatchCheckpointPage.getDefaultInstance();
    }
    context.reader().syncAcknowledgements();
    return checkpointReader.readPage(0);
  }

  /** Requires the lock. Whether the batch could pull an input without waiting. */
  boolean canAdvance() {
    return !pulling && state.canAcceptInput();
  }

  /** Pulls the inputs that need no wait. */
  void advance() {
    pullWhile(state::canAcceptInput);
  }

  /** Pulls until the window is full, or a ready outcome has waited for {@link #MAX_PULL_NANOS}. */
  void pullInputs() {
    long startNanos = System.nanoTime();
    pullWhile(
        () ->
            needsInput() && !(hasEndedEntry() && System.nanoTime() - startNanos > MAX_PULL_NANOS));
  }

  private boolean hasEndedEntry() {
    return state.isReady() || state.findUnverifiedEntry() != null;
  }

  /** Pulls until the source, the batch or the session ends. */
  void pullInBackground() {
    pullWhile(
        () -> {
          if (!needsInput()) {
            context.session().core.requestFlush();
          }
          monitor.pump.awaitWithoutPumping(
              () -> needsInput() || !state.hasMoreInputs() || monitor.hasEnded());
          return needsInput() && !monitor.hasEnded();
        });
  }

  private boolean needsInput() {
    return state.needsInput(consumerWaiting);
  }

  private void pullWhile(BooleanSupplier condition) {
    monitor.lock.lock();
    try {
      if (!pulling) {
        pulling = true;
        try {
          while (condition.getAsBoolean()) {
            pullInput();
          }
        } finally {
          pulling = false;
          context.session().core.requestFlush();
          monitor.pump.signalWaiters();
        }
      }
    } finally {
      monitor.lock.unlock();
    }
  }

  /** Adds one input to the batch, or finds the end of the source. */
  private void pullInput() {
    try {
      monitor.pump.runUnlocked(this::readNextInput);
      Input<T> input = nextInput;
      nextInput = null;
      if (input == null) {
        state.endInputs(/* complete= */ true);
        if (keyedCheckpoint != null) {
          state.dropUnclaimedOutcomes(keyedCheckpoint.listUnclaimedTasks());
        }
        return;
      }
      if (state.needsNewTask(input.earlier())) {
        context.submitter().awaitCapacity();
      }
      state.addInput(input.value(), input.encoded(), input.earlier(), input.key());
      context.session().core.flush();
      if (input.earlier() != null && !input.earlier().state().isFinal()) {
        monitor.pump.signalWaiters(); // The resumed task may have ended already.
      }
    } catch (Throwable failure) {
      sourceFailure = failure; // The iterator throws it, possibly on another thread.
      state.endInputs(/* complete= */ false);
    }
  }

  /** Runs without the lock, since it runs the source's code and may call the coordinator. */
  private void readNextInput() {
    long index = state.getNextIndex();
    if (inputs.hasNext()) {
      T value = inputs.next();
      EncodedTask encoded = encoder.apply(value);
      CheckpointEntry earlier = null;
      KeyedCheckpoint.InputKey key = null;
      if (keyedCheckpoint != null) {
        key = keyedCheckpoint.claimKey(requireNonNull(settings.keyFunction()).apply(value));
        earlier = keyedCheckpoint.findEntry(key);
      } else if (checkpoint != null) {
        if (checkpoint.needsPage(index)) {
          BatchCheckpointPage page = checkpointReader.readPage(index);
          monitor.runLocked(state::checkNotRestored);
          checkpoint.setPage(index, page);
        }
        earlier = checkpoint.checkInput(index, encoded, value);
      }
      nextInput = new Input<>(value, encoded, earlier, key);
    } else if (checkpoint != null) {
      checkpoint.checkInputCount(index);
    }
  }

  /**
   * Pulls inputs and waits. Returns whether there is an entry for {@link #takeEntry}.
   *
   * @param finished an entry that the application has finished with
   */
  private boolean awaitEntry(@Nullable BatchEntry<T> finished) {
    monitor.lock.lock();
    try {
      // Before the pull, which may block: a crash there must not deliver the last outcome again.
      if (finished != null) {
        state.finishEntry(finished);
      }
      context.session().core.flush();
      consumerWaiting = true;
      if (settings.pullInBackground() && !state.hasOutstandingInputs()) {
        monitor.pump.signalWaiters();
      }
      do {
        if (shouldPull()) {
          pullInputs();
        }
        monitor.awaitTasks(this::canConsumerProceed);
        verifyResumedResult();
      } while (!state.isReady() && state.isOpen());
      if (!state.isOpen() && !state.isClosed() && sourceFailure != null) {
        Throwables.throwIfUnchecked(sourceFailure);
        throw new PumphouseException("the batch's source failed: " + sourceFailure, sourceFailure);
      }
      return state.isReady();
    } finally {
      consumerWaiting = false;
      monitor.lock.unlock();
    }
  }

  private boolean canConsumerProceed() {
    return state.isReady()
        || !state.isOpen()
        || shouldPull()
        || state.findUnverifiedEntry() != null;
  }

  private boolean shouldPull() {
    return !settings.pullInBackground() && !pulling && needsInput();
  }

  private void verifyResumedResult() {
    BatchEntry<T> entry = state.findUnverifiedEntry();
    if (entry != null) {
      TaskRecord task = entry.task;
      monitor.pump.runUnlocked(
          () -> {
            var unused = context.decoder().resolveState(task);
          });
      if (state.finishVerification(entry)) {
        context.session().core.requestFlush();
      }
    }
  }

  /** Returns null if no outcome is ready. */
  private @Nullable BatchEntry<T> takeEntry() {
    BatchEntry<T> entry = context.reader().<@Nullable BatchEntry<T>>callRead(this::readEntry);
    // Without the lock, since resolveState decodes the result.
    if (entry != null
        && entry.countedAsCompleted
        && context.decoder().resolveState(entry.task) != TaskState.COMPLETED) {
      monitor.runAndSignal(() -> state.reclassifyAsFailed(entry));
    }
    return entry;
  }

  private @Nullable BatchEntry<T> readEntry() {
    if (state.isReady() && settings.pullInBackground()) {
      monitor.pump.signalWaiters();
    }
    return state.takeEntry();
  }

  /**
   * With {@code acknowledges}, the iterator acknowledges an outcome when it is asked for the next.
   */
  public Iterator<BatchEntry<T>> iterateEntries(boolean acknowledges) {
    return new Iterator<>() {
      /** Each iterator has its own, so a new loop never acknowledges where an earlier one threw. */
      private @Nullable BatchEntry<T> previous;

      @Override
      public boolean hasNext() {
        BatchEntry<T> finished = previous;
        previous = null;
        return awaitEntry(finished);
      }

      @Override
      public BatchEntry<T> next() {
        BatchEntry<T> entry = previous == null ? takeEntry() : null;
        if (entry == null && hasNext()) {
          entry = takeEntry();
        }
        if (entry == null) {
          throw new NoSuchElementException();
        }
        previous = acknowledges ? entry : null;
        return entry;
      }
    };
  }

  /** Runs the batch to its end, closes it, and returns the results in input order. */
  public List<@Nullable Object> collectResults() {
    List<BatchEntry<T>> entries = new ArrayList<>();
    try {
      Iterator<BatchEntry<T>> iterator = iterateEntries(/* acknowledges= */ !settings.isNamed());
      while (iterator.hasNext()) {
        BatchEntry<T> entry = iterator.next();
        context.decoder().decodeCompletedValue(entry.task);
        entries.add(entry);
      }
    } finally {
      close();
    }
    long skippedCount = monitor.callLocked(state::getCounts).skipped();
    if (skippedCount > 0) {
      throw new IllegalStateException(
          "an earlier run of this batch has read %d of its results: iterate a named batch, and store each result as it comes"
              .formatted(skippedCount));
    }
    if (settings.isNamed()) {
      context.reader().readBatchOnThisThread(state.scope);
    }
    entries.sort(Comparator.comparingLong(entry -> entry.index));
    return entries.stream()
        .<@Nullable Object>map(entry -> context.decoder().decodeValue(entry.task))
        .toList();
  }

  /** Has no effect unless the entry's task completed. */
  public void markFailed(BatchEntry<T> entry, String reason) {
    if (context.decoder().resolveState(entry.task) == TaskState.COMPLETED) {
      Failure failure = TaskOutcomes.createFailure(Cause.CAUSE_INVALID, reason);
      monitor.runAndSignal(() -> state.markFailed(entry, failure));
    }
  }

  public void close() {
    monitor.runAndSignal(state::close);
  }
}
