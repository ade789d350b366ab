package dev.pumphouse.coordinator.core.state;

import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.proto.BatchSpec;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.Publish;
import dev.pumphouse.proto.WorkerProfile;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tasks, blackboard and worker settings of one client, or of successive ones if named. */
public final class Session extends TaskOwner {
  private static final int MAX_ENDED_UNNAMED_BATCHES = 16;

  /** The hello of the latest client: its id, the session's name and the worker profile. */
  public ClientHello hello;

  public long clientSequence;
  public long blackboardBytes;
  boolean leased;
  int maxWorkers;

  final Map<String, Publish> blackboard = new LinkedHashMap<>();
  final Map<Long, Batch> batches = new LinkedHashMap<>();

  /** The tasks in the state {@link TaskState#KEY_RETAINED}, by outcome sequence. */
  final TreeMap<Long, Task> keyRetainedTasks = new TreeMap<>();

  /** The assigned tasks of which a handler call has been delivered. */
  final Set<Task> callingTasks = new LinkedHashSet<>();

  Session(long id, long openedAt, MemoryUsage memory, ClientHello hello) {
    super(id, openedAt, memory);
    this.hello = hello;
  }

  public String getName() {
    return hello.getSessionName();
  }

  public boolean isNamed() {
    return !getName().isEmpty();
  }

  @Override
  public String getLabel() {
    return isNamed() ? getName() : Long.toString(id);
  }

  @Override
  public WorkerProfile getProfile() {
    return hello.getProfile();
  }

  @Override
  public Collection<Publish> getBlackboard() {
    return Collections.unmodifiableCollection(blackboard.values());
  }

  @Override
  public int getMaxWorkers() {
    return maxWorkers;
  }

  @Override
  public boolean isLeased() {
    return leased;
  }

  @Override
  public boolean deliversOutcomes() {
    return true;
  }

  @Override
  long estimateOwnBytes() {
    return hello.getSerializedSize() - getProfile().getSerializedSize() + blackboardBytes;
  }

  /** Returns the size of the blackboard's entry for {@code key}, or zero if it has none. */
  public long countBlackboardBytes(String key) {
    return Protocol.countBlackboardBytes(
        blackboard.getOrDefault(key, Publish.getDefaultInstance()));
  }

  /** Whether {@link #dropCode} would free anything. */
  public boolean holdsCode() {
    return getDefinitionCount() > 0 || getProfile().hasInit() || getProfile().hasReset();
  }

  /** Drops the code that only further submits of the last client would need. */
  void dropCode() {
    clearDefinitions();
    if (holdsCode()) {
      hello = hello.toBuilder().setProfile(removeHooks(getProfile())).build();
      recountBytes();
    }
  }

  /** Undoes {@link #dropCode} for the hooks, when the same client returns with {@code profile}. */
  void restoreHooks(WorkerProfile profile) {
    if (!profile.equals(getProfile()) && removeHooks(profile).equals(getProfile())) {
      hello = hello.toBuilder().setProfile(profile).build();
    }
  }

  private static WorkerProfile removeHooks(WorkerProfile profile) {
    return profile.toBuilder().clearInit().clearReset().build();
  }

  /** Streams the tasks that are retained for their idempotency keys, oldest outcome first. */
  public Stream<Task> streamKeyRetainedTasks() {
    return keyRetainedTasks.values().stream();
  }

  public Stream<Batch> streamBatches() {
    return batches.values().stream();
  }

  public @Nullable Batch findBatchById(long batchId) {
    return batches.get(batchId);
  }

  public @Nullable Batch findBatchByName(String name) {
    return streamBatches()
        .filter(batch -> batch.spec.getName().equals(name))
        .findAny()
        .orElse(null);
  }

  @Nullable Batch findBatch(BatchSpec spec) {
    return spec.getName().isEmpty() ? findBatchById(spec.getId()) : findBatchByName(spec.getName());
  }

  /** Updates or adds a batch. Adding a batch evicts the oldest unnamed batches that have ended. */
  Batch saveBatch(BatchSpec spec) {
    Batch existing = findBatch(spec);
    if (existing != null) {
      // A keyed batch counts the inputs of all its runs, so one run's size is not its total.
      BatchSpec.Builder updated =
          existing.spec.toBuilder().setSize(existing.isKeyed() ? 0 : spec.getSize());
      if (updated.getParametersCount() == 0) {
        updated.addAllParameters(spec.getParametersList());
      }
      existing.spec = updated.build();
      existing.recountBytes();
      return existing;
    }
    List<Batch> ended =
        streamBatches().filter(old -> !old.isNamed() && old.openTaskCount == 0).toList();
    ended.stream()
        .limit(Math.max(0, ended.size() - MAX_ENDED_UNNAMED_BATCHES))
        .forEach(this::removeBatch);
    return addBatch(spec);
  }

  Batch addBatch(BatchSpec spec) {
    Batch batch = new Batch(spec, memory);
    batches.put(spec.getId(), batch);
    batch.recountBytes();
    return batch;
  }

  void removeBatch(Batch batch) {
    batches.remove(batch.spec.getId());
    batch.discardCheckpoint();
  }

  /** Ends the client's lease. Every call that was delivered to that client is now in doubt. */
  void endLease() {
    leased = false;
    for (Task task : callingTasks) {
      task.execution =
          task.execution.toBuilder().setCallsInDoubt(task.execution.getCallsDelivered()).build();
    }
  }
}
