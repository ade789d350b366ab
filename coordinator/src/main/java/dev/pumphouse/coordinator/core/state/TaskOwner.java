package dev.pumphouse.coordinator.core.state;

import dev.pumphouse.coordinator.core.state.MemoryUsage.Category;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Publish;
import dev.pumphouse.proto.WorkerProfile;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What tasks belong to: a client's {@link Session}, or a {@link Schedule}. Owners share slots
 * fairly and never share a worker. The protocol and the store call an owner's id {@code session}.
 */
public abstract sealed class TaskOwner permits Session, Schedule {
  /** The size of an owner with its attachments, and of its client's connection. */
  private static final long OVERHEAD_BYTES = 2000;

  public final long id;
  public final long openedAt;

  /** The usage of the whole coordinator. */
  public final MemoryUsage memory;

  /** Incremented whenever the worker profile is replaced: by a new client, or by a new spec. */
  public int generation;

  /** A closed owner takes no more tasks, and is removed with its last task. */
  public boolean closed;

  public long nextNumber = 1;
  long outcomeSequence;

  public final TaskStateCounts outcomeCounts = new TaskStateCounts();
  final Map<Long, Task> tasks = new HashMap<>();
  private final Map<Long, BoundDefinition> definitions = new LinkedHashMap<>();

  // Sums over the tasks, which TaskRetention maintains.
  public long liveTaskCount;
  public long unreadTaskCount;
  public long unreadValueBytes;

  // The owner's share of two categories.
  public long pendingBytes;
  public long keyBytes;

  // What recountBytes last counted.
  private long countedBytes;
  private @Nullable WorkerProfile countedProfile;

  @NotStored public @Nullable Object presenceAttachment;
  @NotStored public @Nullable Object placementAttachment;

  TaskOwner(long id, long openedAt, MemoryUsage memory) {
    this.memory = memory;
    this.id = id;
    this.openedAt = openedAt;
  }

  /** Returns the name that users see. */
  public abstract String getLabel();

  public abstract WorkerProfile getProfile();

  /** Estimates what the owner holds beside its tasks, definitions, batches and worker profile. */
  abstract long estimateOwnBytes();

  public Collection<Publish> getBlackboard() {
    return List.of();
  }

  /** Returns the limit on the slots that the owner holds, as an unsigned number. Zero is none. */
  public int getMaxWorkers() {
    return 0;
  }

  /** Whether a client holds the owner's lease. That client may be disconnected. */
  public boolean isLeased() {
    return false;
  }

  /** Whether the outcomes of the owner's tasks are for a client to read. */
  public boolean deliversOutcomes() {
    return false;
  }

  /** An owner with no client and no live task needs no workers. */
  public boolean needsWorkers() {
    return isLeased() || liveTaskCount > 0;
  }

  public @Nullable Task findTask(long number) {
    return tasks.get(number);
  }

  public Stream<Task> streamTasks() {
    return tasks.values().stream();
  }

  public @Nullable BoundDefinition findDefinition(long definitionId) {
    return definitions.get(definitionId);
  }

  public int getDefinitionCount() {
    return definitions.size();
  }

  public long getDefinitionTableBytes() {
    return definitions.values().stream()
        .mapToLong(definition -> definition.spec.getSerializedSize())
        .sum();
  }

  List<BoundDefinition> listDefinitions() {
    return List.copyOf(definitions.values());
  }

  void addDefinition(Definition spec, @Nullable Batch batch) {
    reserveNumber(spec.getId());
    putDefinition(new BoundDefinition(this, spec, generation, getProfile(), batch));
  }

  void putDefinition(BoundDefinition definition) {
    BoundDefinition replaced = definitions.put(definition.spec.getId(), definition);
    if (replaced != null) {
      replaced.setInTable(false);
    }
    definition.setInTable(true);
  }

  void clearDefinitions() {
    definitions.values().forEach(definition -> definition.setInTable(false));
    definitions.clear();
  }

  void addBytes(Category category, long delta) {
    memory.addBytes(category, delta);
    pendingBytes += category == Category.PENDING ? delta : 0;
    keyBytes += category == Category.KEYS ? delta : 0;
  }

  /** Must be called after a change to {@link #estimateOwnBytes}, or to the worker profile. */
  void recountBytes() {
    setCounted(OVERHEAD_BYTES + estimateOwnBytes(), getProfile());
  }

  void uncountBytes() {
    setCounted(0, null);
  }

  private void setCounted(long bytes, @Nullable WorkerProfile profile) {
    memory.addBytes(Category.RESIDENT, bytes - countedBytes);
    if (profile != null) {
      memory.addProfileReference(profile, 1);
    }
    if (countedProfile != null) {
      memory.addProfileReference(countedProfile, -1);
    }
    countedBytes = bytes;
    countedProfile = profile;
  }

  void reserveNumber(long number) {
    // The number of a task with an idempotency key is negative, and so has no effect here.
    nextNumber = Math.max(nextNumber, number + 1);
  }
}
