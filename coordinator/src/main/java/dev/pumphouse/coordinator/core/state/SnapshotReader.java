package dev.pumphouse.coordinator.core.state;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.proto.BatchImage;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.ClusterImage;
import dev.pumphouse.proto.Commit;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.DefinitionImage;
import dev.pumphouse.proto.SessionImage;
import dev.pumphouse.proto.TaskExecutionState;
import dev.pumphouse.proto.TaskImage;
import dev.pumphouse.proto.WorkerProfile;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rebuilds a {@link ClusterState} from stored commits: a snapshot's images, and other changes. */
public final class SnapshotReader {
  /** Ended tasks share a copy of their definition without code, so one id can have two images. */
  record DefinitionKey(long ownerId, long definitionId, boolean withoutCode) {}

  private final ClusterState state;
  private final Map<DefinitionKey, BoundDefinition> definitions = new HashMap<>();

  /** A snapshot repeats a definition whose tasks alternate with those of another of the same id. */
  private final Map<List<Long>, BoundDefinition> definitionsByGeneration = new HashMap<>();

  private final Map<TaskOwner, WorkerProfile> lastProfiles = new HashMap<>();
  private final Map<Slot.Location, Slot.Location> sharedLocations = new HashMap<>();
  private final Set<Slot> unsortedSlots = new LinkedHashSet<>();
  private final Map<Task, Integer> historyIndexes = new HashMap<>();

  /** The image of a schedule whose spec is the next change. */
  private @Nullable SessionImage scheduleImage;

  public SnapshotReader(ClusterState state) {
    this.state = state;
  }

  public void readCommit(Commit commit) {
    commit.getControlCallsList().forEach(state::addControlCall);
    int previousHistorySize = historyIndexes.size();
    for (Change change : commit.getChangesList()) {
      switch (change.getChangeCase()) {
        case CLUSTER_IMAGE -> restoreCluster(change.getClusterImage());
        case SESSION_IMAGE -> restoreSession(change.getSession(), change.getSessionImage());
        case DEFINITION_IMAGE ->
            restoreDefinition(state.getOwner(change), change.getDefinitionImage());
        case BATCH_IMAGE -> restoreBatch(state.getSession(change), change.getBatchImage());
        case TASK_IMAGE -> restoreTask(state.getOwner(change), change.getTaskImage());
        case SCHEDULE_SAVED -> restoreSchedule(change, commit.getAt());
        default -> applyChange(change, commit.getAt());
      }
    }
    // Task images are in submission order, but a slot runs its tasks in attempt id order.
    unsortedSlots.forEach(slot -> sortTasks(slot.tasks, task -> task.attemptId));
    unsortedSlots.clear();
    if (historyIndexes.size() > previousHistorySize) {
      for (ArrayDeque<Task> history :
          List.of(state.retention.completedHistory, state.retention.failedHistory)) {
        sortTasks(history, task -> requireNonNull(historyIndexes.get(task)));
      }
    }
    // The transaction that stored the commit deleted these blobs.
    state.retention.droppedResultBlobs.clear();
  }

  private void applyChange(Change change, long wallMillis) {
    // A snapshot ends with its definitions and tasks. Later changes must be able to free them.
    if (!definitions.isEmpty()) {
      Stream.of(definitions, definitionsByGeneration, lastProfiles, historyIndexes)
          .forEach(Map::clear);
    }
    state.apply(change, wallMillis);
  }

  private static void sortTasks(ArrayDeque<Task> tasks, ToLongFunction<Task> key) {
    List<Task> sorted = tasks.stream().sorted(Comparator.comparingLong(key)).toList();
    tasks.clear();
    tasks.addAll(sorted);
  }

  private void restoreCluster(ClusterImage image) {
    state.nextOwnerId = image.getNextSession();
    state.nextAttemptId = image.getNextAttemptId();
    state.nextOrder = image.getNextOrder();
    state.outcomeCounts.restore(image.getCounts());
  }

  private void restoreOwner(TaskOwner owner, SessionImage image) {
    owner.generation = image.getClientGeneration();
    owner.closed = image.getClosed();
    owner.nextNumber = image.getNextNumber();
    owner.outcomeSequence = image.getOutcomeSequence();
    owner.outcomeCounts.restore(image.getCounts());
    state.addOwner(owner);
    owner.recountBytes();
  }

  /** A removed schedule has no spec, so it is restored as a closed session, which acts alike. */
  private void restoreSession(long id, SessionImage image) {
    if (image.getHello().getClientId().isEmpty() && !image.getClosed()) {
      scheduleImage = image;
      return;
    }
    Session session = new Session(id, image.getOpenedAt(), state.memory, image.getHello());
    restoreOwner(session, image);
    session.leased = image.getLeased();
    session.clientSequence = image.getClientSequence();
    session.maxWorkers = image.getMaxWorkers();
    if (!session.closed) {
      state.indexSession(session);
    }
  }

  private void restoreSchedule(Change change, long wallMillis) {
    if (scheduleImage != null) {
      restoreOwner(
          new Schedule(
              change.getSession(),
              scheduleImage.getOpenedAt(),
              state.memory,
              change.getScheduleSaved()),
          scheduleImage);
      scheduleImage = null;
    }
    state.apply(change, wallMillis);
  }

  private void restoreDefinition(TaskOwner owner, DefinitionImage image) {
    if (image.hasProfile()) {
      lastProfiles.put(
          owner,
          image.getProfile().equals(owner.getProfile()) ? owner.getProfile() : image.getProfile());
    }
    Definition spec = image.getDefinition();
    Batch batch =
        spec.hasBatch() && owner instanceof Session session
            ? session.findBatch(spec.getBatch())
            : null;
    WorkerProfile profile = lastProfiles.getOrDefault(owner, WorkerProfile.getDefaultInstance());
    BoundDefinition definition =
        shareDefinition(
            new BoundDefinition(owner, spec, image.getClientGeneration(), profile, batch),
            image.getWithoutCode());
    definitions.put(new DefinitionKey(owner.id, spec.getId(), image.getWithoutCode()), definition);
    if (image.getInTable()) {
      owner.putDefinition(definition);
    }
  }

  /**
   * Returns the instance for {@code read}, so that a restart holds no more copies than the writer.
   */
  private BoundDefinition shareDefinition(BoundDefinition read, boolean withoutCode) {
    List<Long> key = List.of(read.owner.id, read.spec.getId(), (long) read.generation);
    BoundDefinition inTable = read.owner.findDefinition(read.spec.getId());
    BoundDefinition known = definitionsByGeneration.getOrDefault(key, inTable);
    if (known != null
        && known.generation == read.generation
        && known.withoutCode().spec.equals(read.withoutCode().spec)) {
      if (withoutCode) {
        return known.withoutCode();
      }
      if (!known.isWithoutCode() && known.spec.equals(read.spec)) {
        return known;
      }
      read.withoutCode = known.withoutCode();
    }
    BoundDefinition shared = withoutCode ? read.withoutCode() : read;
    definitionsByGeneration.put(key, shared);
    return shared;
  }

  private static void restoreBatch(Session session, BatchImage image) {
    Batch batch =
        Objects.requireNonNullElseGet(
            session.findBatchById(image.getSpec().getId()),
            () -> session.addBatch(image.getSpec()));
    batch.counts.restore(image.getCounts());
    batch.restoreCheckpointPage(image.getPage());
  }

  private void restoreTask(TaskOwner owner, TaskImage image) {
    TaskExecutionState stored = image.getExecutionState();
    DefinitionKey key =
        new DefinitionKey(owner.id, image.getSubmit().getDefinition(), stored.hasOutcome());
    Task task =
        new Task(
            image.getSubmit(),
            0,
            requireNonNull(definitions.get(key)),
            image.getOrder(),
            image.getSubmittedAt(),
            stored.hasOutcome() ? getEndedState(stored) : TaskState.WAITING);
    task.execution = extractExecution(stored);
    if (stored.hasOutcome()) {
      task.setOutcome(stored.getOutcome());
      task.endedAt = stored.getEndedAt();
      task.endLocation =
          sharedLocations.computeIfAbsent(
              new Slot.Location(stored.getAgent(), stored.getSlot()), location -> location);
      task.outcomeSequence = stored.getOutcomeSequence();
      task.inHistory = stored.getInHistory();
      if (task.inHistory) {
        historyIndexes.put(task, stored.getHistoryIndex());
      }
    } else if (stored.getAttemptId() != 0) {
      Slot slot = state.getAgent(stored.getAgent()).getSlots().get(stored.getSlot());
      task.assignTo(slot, stored.getAttemptId());
      unsortedSlots.add(slot);
    }
    if (owner instanceof Session session) {
      if (stored.getKeyRetained()) {
        session.keyRetainedTasks.put(task.outcomeSequence, task);
      }
      if (stored.getCallsDelivered() != 0) {
        session.callingTasks.add(task);
      }
    }
    state.retention.addTask(task);
  }

  private static TaskState getEndedState(TaskExecutionState stored) {
    if (stored.getUnread()) {
      return TaskState.UNREAD;
    }
    return stored.getKeyRetained() ? TaskState.KEY_RETAINED : TaskState.RELEASED;
  }

  /** Returns the fields of {@code stored} that belong in {@link Task#execution}. */
  private static TaskExecutionState extractExecution(TaskExecutionState stored) {
    if (stored.getSpentAttempts() == 0
        && !stored.hasStop()
        && stored.getCallsDelivered() == 0
        && !stored.hasLog()) {
      return TaskExecutionState.getDefaultInstance();
    }
    return stored.toBuilder()
        .clearAgent()
        .clearSlot()
        .clearAttemptId()
        .clearOutcome()
        .clearEndedAt()
        .clearOutcomeSequence()
        .clearUnread()
        .clearKeyRetained()
        .clearInHistory()
        .clearHistoryIndex()
        .build();
  }
}
