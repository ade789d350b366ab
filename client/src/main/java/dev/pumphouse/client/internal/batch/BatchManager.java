package dev.pumphouse.client.internal.batch;

import dev.pumphouse.client.core.acks.OutcomeReadTracker;
import dev.pumphouse.client.core.batch.BatchSettings;
import dev.pumphouse.client.core.batch.BatchState;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.common.protocol.NameValidator;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.ClientMessage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Starts a session's batches, and tracks those that the session must find again. */
public final class BatchManager {
  private final BatchContext context;

  // Guarded by the session's lock.
  private final Map<String, BatchState<?>> batchesByName = new HashMap<>();

  /** A collection is finite and never blocks, so these batches advance without an iterator. */
  private final List<BatchExecution<?>> collectionBatches = new ArrayList<>();

  public BatchManager(BatchContext context) {
    this.context = context;
  }

  public <T extends @Nullable Object> BatchExecution<T> startBatch(
      Iterable<T> inputs, BatchSettings settings, Function<T, EncodedTask> encoder) {
    context.monitor().runLocked(context.monitor()::checkOpen);
    if (settings.isNamed() && !context.session().core.isNamed()) {
      throw new IllegalStateException(
          "batch \"%s\" could never resume: a named batch needs a named session, from session(name)"
              .formatted(settings.name()));
    }
    if (settings.explicitAcknowledgement() && !settings.isNamed()) {
      throw new IllegalArgumentException(
          "explicitAcknowledgement() needs name(batchName): an unnamed batch cannot resume");
    }
    if (settings.keyFunction() != null && !settings.isNamed()) {
      throw new IllegalArgumentException(
          "key(...) needs name(batchName): an unnamed batch cannot resume");
    }
    BatchSettings withContext =
        settings.withTasks(context.submitter().contextAdder().apply(settings.tasks()));
    BatchExecution<T> batch = new BatchExecution<>(context, inputs, withContext, encoder);
    if (settings.isNamed()) {
      context
          .monitor()
          .runLocked(
              () -> {
                checkNotOpen(settings.name());
                batchesByName.put(settings.name(), batch.state);
              });
    }
    if (settings.pullInBackground()) {
      Threads.start("batch", batch::pullInBackground);
    } else {
      batch.pullInputs();
      if (inputs instanceof Collection) {
        context.monitor().runLocked(() -> collectionBatches.add(batch));
      }
    }
    return batch;
  }

  /** Kills the batch's live tasks, drops its unread outcomes, and deletes its checkpoint. */
  public void forgetBatch(String name) {
    NameValidator.checkName("the batch name", name);
    context.monitor().runLocked(() -> checkNotOpen(name));
    context.reader().syncAcknowledgements();
    List<Long> numbers =
        new BatchCheckpointReader(context.connection(), name).listUnacknowledgedTasks();
    OutcomeReadTracker reads = context.session().reads;
    List<TaskRecord> tasks =
        context
            .monitor()
            .callLocked(() -> numbers.stream().map(reads::adoptUnacknowledged).toList());
    tasks.forEach(context.tasks()::killTask);
    tasks.forEach(task -> context.monitor().awaitCondition(task::isDone));
    tasks.forEach(context.tasks()::forgetTask);
    context
        .monitor()
        .runLocked(
            () ->
                context
                    .session()
                    .core
                    .sendMessage(ClientMessage.newBuilder().setForgetBatch(name)));
  }

  private void checkNotOpen(String name) {
    BatchState<?> earlier = batchesByName.get(name);
    if (earlier != null && earlier.isOpen()) {
      throw new IllegalStateException(
          "batch \"%s\" is still open in this client: iterate it to its end, or close it"
              .formatted(name));
    }
  }

  /** Makes the batches over collections pull the inputs that need no wait. */
  public void advanceBatches() {
    context
        .monitor()
        .callLocked(() -> collectionBatches.stream().filter(BatchExecution::canAdvance).toList())
        .forEach(BatchExecution::advance);
  }

  /** Requires the lock. */
  public boolean canAdvance() {
    return collectionBatches.stream().anyMatch(BatchExecution::canAdvance);
  }

  /** Requires the lock. */
  public void removeFinishedBatches() {
    batchesByName.values().removeIf(state -> !state.isOpen());
    collectionBatches.removeIf(batch -> !batch.state.hasMoreInputs());
  }
}
