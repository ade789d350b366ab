package dev.pumphouse.common.protocol;

import dev.pumphouse.proto.OutcomeBatch;
import dev.pumphouse.proto.TaskOutcome;

/** Combines outcomes that differ only in value and time into one {@link OutcomeBatch}. */
public final class OutcomeBatchBuilder {
  private final TaskOutcome first;
  private final OutcomeBatch.Builder columns = OutcomeBatch.newBuilder();

  /** Creates an empty builder for outcomes that are compatible with {@code first}. */
  public OutcomeBatchBuilder(TaskOutcome first) {
    this.first = first;
  }

  /** An outcome with a failure, a spilled result or streamed output never shares a batch. */
  public boolean accepts(TaskOutcome outcome) {
    return isBatchable(first)
        && isBatchable(outcome)
        && outcome.getStateValue() == first.getStateValue()
        && outcome.getPid() == first.getPid()
        && outcome.getJitValue() == first.getJitValue()
        && outcome.getCodeArchived() == first.getCodeArchived()
        && outcome.getLocation().equals(first.getLocation());
  }

  private static boolean isBatchable(TaskOutcome outcome) {
    return !outcome.hasFailure() && outcome.getStoredBytes() == 0 && !outcome.hasScriptOutput();
  }

  public OutcomeBatchBuilder add(long id, TaskOutcome outcome) {
    columns.addIds(id).addValues(outcome.getValue()).addMicros(outcome.getMicros());
    return this;
  }

  public OutcomeBatch build() {
    return columns.setShared(first.toBuilder().clearValue().clearMicros()).build();
  }

  /** Estimates how many bytes {@code outcome} adds to a message. */
  public static long estimateBytes(TaskOutcome outcome) {
    return 8L
        + outcome.getValue().size()
        + outcome.getFailure().getSerializedSize()
        + outcome.getScriptOutput().getSerializedSize();
  }

  /** Receives each outcome of a batch, with its id. */
  @FunctionalInterface
  public interface OutcomeConsumer {
    void accept(long id, TaskOutcome outcome);
  }

  public static void forEach(OutcomeBatch batch, OutcomeConsumer consumer) {
    TaskOutcome.Builder outcome = batch.getShared().toBuilder();
    for (int i = 0; i < batch.getIdsCount(); i++) {
      consumer.accept(
          batch.getIds(i),
          outcome.setValue(batch.getValues(i)).setMicros(batch.getMicros(i)).build());
    }
  }
}
