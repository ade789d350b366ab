package dev.pumphouse.coordinator.core.state;

import dev.pumphouse.coordinator.core.state.MemoryUsage.Category;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.WorkerProfile;
import org.jspecify.annotations.Nullable;

/** A definition, bound to the worker profile that its owner had when the definition was added. */
public final class BoundDefinition {
  private static final long OVERHEAD_BYTES = 400;

  public final TaskOwner owner;
  public final Definition spec;
  public final int generation;
  public final WorkerProfile profile;
  public final @Nullable Batch batch;

  /** Identifies this definition without keeping its code in memory. */
  public final Object identity = new Object();

  @Nullable BoundDefinition withoutCode;
  private boolean inTable;
  private int taskCount;

  @NotStored public @Nullable Object placementAttachment;

  BoundDefinition(
      TaskOwner owner,
      Definition spec,
      int generation,
      WorkerProfile profile,
      @Nullable Batch batch) {
    this.owner = owner;
    this.spec = spec;
    this.generation = generation;
    this.profile = profile;
    this.batch = batch;
  }

  public Options getOptions() {
    return spec.getOptions();
  }

  public boolean isCommand() {
    return spec.getKind() == Kind.KIND_COMMAND;
  }

  /** Whether the definition is from the owner's latest client or spec. */
  public boolean isCurrentGeneration() {
    return generation == owner.generation;
  }

  /** Returns the copy that ended tasks share, so that the history retains no code. */
  BoundDefinition withoutCode() {
    if (withoutCode == null) {
      withoutCode =
          new BoundDefinition(
              owner,
              spec.toBuilder().clearFunction().build(),
              generation,
              WorkerProfile.getDefaultInstance(),
              batch);
      withoutCode.withoutCode = withoutCode;
    }
    return withoutCode;
  }

  boolean isWithoutCode() {
    return equals(withoutCode);
  }

  /** Records whether the owner's table has this definition. */
  void setInTable(boolean newInTable) {
    updateSums(-1);
    inTable = newInTable;
    updateSums(1);
  }

  /** Records that one more task has this definition if {@code sign} is 1, or one fewer if -1. */
  void addTaskReference(int sign) {
    if (inTable || Math.min(taskCount, taskCount + sign) > 0) {
      taskCount += sign;
    } else {
      updateSums(-1);
      taskCount += sign;
      updateSums(1);
    }
  }

  private void updateSums(int sign) {
    if (!inTable && taskCount == 0) {
      return;
    }
    Category category = isWithoutCode() ? Category.ENDED_DEFINITIONS : Category.PENDING;
    owner.addBytes(
        inTable ? Category.RESIDENT : category, sign * (OVERHEAD_BYTES + spec.getSerializedSize()));
    owner.memory.addProfileReference(profile, sign);
  }
}
