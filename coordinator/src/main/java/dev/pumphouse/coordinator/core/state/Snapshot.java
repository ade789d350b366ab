package dev.pumphouse.coordinator.core.state;

import static dev.pumphouse.coordinator.core.state.Transaction.newChangeBuilder;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.proto.BatchCheckpointPage;
import dev.pumphouse.proto.BatchImage;
import dev.pumphouse.proto.BatchSpec;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.ClusterImage;
import dev.pumphouse.proto.Commit;
import dev.pumphouse.proto.ControlCallRecord;
import dev.pumphouse.proto.DefinitionImage;
import dev.pumphouse.proto.Publish;
import dev.pumphouse.proto.ScheduleRun;
import dev.pumphouse.proto.SessionImage;
import dev.pumphouse.proto.StorePosition;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskExecutionState;
import dev.pumphouse.proto.TaskImage;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.WorkerProfile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The {@link ClusterState} at one instant, as changes that rebuild it. The constructor copies only
 * references to the tasks and to the pages of checkpoints. {@link #writeTo} encodes them, and any
 * thread may call that method while the core keeps running.
 */
public final class Snapshot {
  /** The fields of a task that may change after the snapshot was taken. */
  private record TaskView(
      Task task,
      TaskState state,
      ByteString argument,
      BoundDefinition definition,
      @Nullable TaskOutcome outcome,
      TaskExecutionState execution,
      long outcomeSequence) {}

  private final List<StorePosition> positions;
  private final long wallMillis;
  private final List<Supplier<Change>> changesBeforeTasks = new ArrayList<>();
  private final List<BoundDefinition> tableDefinitions = new ArrayList<>();
  private final List<TaskView> tasks;
  private final List<ControlCallRecord> controlCalls;
  private final Map<Task, Integer> historyIndexes = new HashMap<>();
  private final Set<Batch> batches = new HashSet<>();

  public Snapshot(ClusterState state, List<StorePosition> positions, long wallMillis) {
    this.positions = positions;
    this.wallMillis = wallMillis;
    controlCalls = state.controlCalls.listRecords();
    addChange(
        Change.newBuilder()
            .setClusterImage(
                ClusterImage.newBuilder()
                    .setNextSession(state.nextOwnerId)
                    .setNextAttemptId(state.nextAttemptId)
                    .setNextOrder(state.nextOrder)
                    .setCounts(state.outcomeCounts.toCounts())));
    for (Agent agent : state.listAgents()) {
      addChange(Change.newBuilder().setAgentJoined(agent.spec));
      if (agent.draining) {
        addChange(Change.newBuilder().setAgentDraining(agent.getId()));
      }
    }
    for (TaskOwner owner : state.listOwners()) {
      if (owner instanceof Session session) {
        addSession(session);
      } else if (owner instanceof Schedule schedule) {
        addSchedule(schedule);
      }
    }
    state
        .retention
        .streamHistory()
        .forEach(task -> historyIndexes.put(task, historyIndexes.size()));
    tasks = state.retention.tasks.streamOldestFirst().map(Snapshot::createView).toList();
  }

  private void addChange(Change.Builder change) {
    changesBeforeTasks.add(change::build);
  }

  private static SessionImage.Builder createOwnerImage(TaskOwner owner) {
    return SessionImage.newBuilder()
        .setClientGeneration(owner.generation)
        .setClosed(owner.closed)
        .setNextNumber(owner.nextNumber)
        .setOutcomeSequence(owner.outcomeSequence)
        .setOpenedAt(owner.openedAt)
        .setCounts(owner.outcomeCounts.toCounts());
  }

  private void addSession(Session session) {
    SessionImage.Builder image =
        createOwnerImage(session)
            .setHello(session.hello)
            .setLeased(session.leased)
            .setClientSequence(session.clientSequence)
            .setMaxWorkers(session.maxWorkers);
    addChange(newChangeBuilder(session).setSessionImage(image));
    for (Publish entry : session.getBlackboard()) {
      addChange(newChangeBuilder(session).setPublished(entry));
    }
    for (Batch batch : session.streamBatches().toList()) {
      batches.add(batch);
      for (long from = 0; from == 0 || from < batch.getInputCount(); from += Batch.PAGE_INPUTS) {
        BatchImage header =
            BatchImage.newBuilder().setSpec(batch.spec).setCounts(batch.counts.toCounts()).build();
        Supplier<BatchCheckpointPage> page = batch.freezePage(from);
        changesBeforeTasks.add(
            () ->
                newChangeBuilder(session)
                    .setBatchImage(header.toBuilder().setPage(page.get()))
                    .build());
      }
    }
    tableDefinitions.addAll(session.listDefinitions());
  }

  /** The store's format has a schedule as a session image with no client id, and three changes. */
  private void addSchedule(Schedule schedule) {
    SessionImage.Builder image =
        createOwnerImage(schedule).setHello(ClientHello.getDefaultInstance());
    if (schedule.closed) {
      addChange(newChangeBuilder(schedule).setSessionImage(image));
      return;
    }
    image
        .setHello(ClientHello.newBuilder().setProfile(schedule.getProfile()))
        .setClientGeneration(schedule.generation - 1); // Applying schedule_saved adds one.
    addChange(newChangeBuilder(schedule).setSessionImage(image));
    addChange(newChangeBuilder(schedule).setScheduleSaved(schedule.spec));
    addChange(newChangeBuilder(schedule).setScheduleStateChanged(schedule.state));
    for (ScheduleRun run : schedule.listHistory()) {
      addChange(newChangeBuilder(schedule).setScheduleRunRecorded(run));
    }
  }

  private static TaskView createView(Task task) {
    TaskExecutionState execution =
        task.slot == null
            ? task.execution
            : task.execution.toBuilder()
                .setAgent(task.slot.agent.getId())
                .setSlot(task.slot.index)
                .setAttemptId(task.attemptId)
                .build();
    return new TaskView(
        task,
        task.getState(),
        task.argument,
        task.definition,
        task.outcome,
        execution,
        task.outcomeSequence);
  }

  /** Passes the snapshot's commits, of about a megabyte each, to {@code out} in order. */
  public void writeTo(Consumer<Commit> out) {
    PageWriter writer = new PageWriter(out);
    changesBeforeTasks.forEach(change -> writer.writeChange(change.get()));
    tableDefinitions.forEach(definition -> writer.writeDefinition(definition, /* inTable= */ true));
    for (TaskView view : tasks) {
      writer.writeDefinition(view.definition(), /* inTable= */ false);
      writer.writeChange(
          newChangeBuilder(view.definition().owner).setTaskImage(createTaskImage(view)).build());
    }
    writer.flush();
  }

  private TaskImage.Builder createTaskImage(TaskView view) {
    Task task = view.task();
    Submit.Builder submit =
        Submit.newBuilder()
            .setTask(task.number)
            .setDefinition(view.definition().spec.getId())
            .addArguments(view.argument())
            .setBatchIndex(task.batchIndex)
            .setAttributes(task.attributes);
    TaskImage.Builder image =
        TaskImage.newBuilder()
            .setSubmit(submit)
            .setOrder(task.order)
            .setSubmittedAt(task.submittedAt);
    if (view.outcome() != null) {
      // The fields that are read from the task here never change once the task has ended.
      image.setExecutionState(
          view.execution().toBuilder()
              .setOutcome(view.outcome())
              .setEndedAt(task.endedAt)
              .setAgent(task.endLocation.agentName())
              .setSlot(task.endLocation.slotIndex())
              .setOutcomeSequence(view.outcomeSequence())
              .setUnread(view.state() == TaskState.UNREAD)
              .setKeyRetained(view.state() == TaskState.KEY_RETAINED)
              .setInHistory(historyIndexes.containsKey(task))
              .setHistoryIndex(historyIndexes.getOrDefault(task, 0)));
    } else if (!view.execution().equals(TaskExecutionState.getDefaultInstance())) {
      image.setExecutionState(view.execution());
    }
    return image;
  }

  private final class PageWriter {
    private final Consumer<Commit> out;
    private final Map<SnapshotReader.DefinitionKey, BoundDefinition> written = new HashMap<>();
    private final Map<TaskOwner, WorkerProfile> lastProfiles = new HashMap<>();
    private final Commit.Builder page =
        Commit.newBuilder()
            .setAt(wallMillis)
            .addAllControlCalls(controlCalls)
            .addAllPositions(positions);
    private long pageBytes;

    PageWriter(Consumer<Commit> out) {
      this.out = out;
    }

    void writeDefinition(BoundDefinition definition, boolean inTable) {
      TaskOwner owner = definition.owner;
      boolean withoutCode = definition.isWithoutCode();
      SnapshotReader.DefinitionKey key =
          new SnapshotReader.DefinitionKey(owner.id, definition.spec.getId(), withoutCode);
      if (definition.equals(written.put(key, definition))) {
        return;
      }
      DefinitionImage.Builder image =
          DefinitionImage.newBuilder()
              .setDefinition(definition.spec)
              .setClientGeneration(definition.generation)
              .setInTable(inTable)
              .setWithoutCode(withoutCode);
      if (definition.spec.hasBatch() && !batches.contains(definition.batch)) {
        // The batch was forgotten, and a new batch may have its name or id by now.
        image.getDefinitionBuilder().setBatch(BatchSpec.getDefaultInstance());
      }
      if (!withoutCode && !definition.profile.equals(lastProfiles.put(owner, definition.profile))) {
        image.setProfile(definition.profile);
      }
      writeChange(newChangeBuilder(owner).setDefinitionImage(image).build());
    }

    void writeChange(Change change) {
      page.addChanges(change);
      pageBytes += change.getSerializedSize();
      if (pageBytes >= Protocol.FRAME_BYTES) {
        flush();
      }
    }

    void flush() {
      out.accept(page.build());
      page.clearChanges().clearControlCalls().clearPositions();
      pageBytes = 0;
    }
  }
}
