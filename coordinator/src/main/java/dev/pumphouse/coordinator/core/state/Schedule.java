package dev.pumphouse.coordinator.core.state;

import dev.pumphouse.coordinator.core.cron.Recurrence;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.ScheduleRun;
import dev.pumphouse.proto.ScheduleSpec;
import dev.pumphouse.proto.ScheduleState;
import dev.pumphouse.proto.WorkerProfile;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A schedule: its spec, its state and its history. Its tasks are runs and on-failure commands. */
public final class Schedule extends TaskOwner {
  public static final long RUN_DEFINITION_ID = 1;
  public static final long ON_FAILURE_DEFINITION_ID = 2;
  private static final long ON_FAILURE_TIMEOUT_MILLIS = 60_000;
  private static final int MAX_HISTORY_RUNS = 100;
  private static final long RUN_OVERHEAD_BYTES = 300;

  public ScheduleSpec spec;
  public Recurrence recurrence;
  public ScheduleState state = ScheduleState.getDefaultInstance();
  private final ArrayDeque<ScheduleRun> history = new ArrayDeque<>();

  Schedule(long id, long openedAt, MemoryUsage memory, ScheduleSpec spec) {
    super(id, openedAt, memory);
    this.spec = spec;
    this.recurrence = Recurrence.restore(spec);
  }

  public String getName() {
    return spec.getName();
  }

  @Override
  public String getLabel() {
    return closed ? Long.toString(id) : "schedule " + getName();
  }

  @Override
  public WorkerProfile getProfile() {
    return spec.getProfile();
  }

  /** The argument counts twice, since a run has its own copy after a restart. */
  @Override
  long estimateOwnBytes() {
    return spec.getSerializedSize()
        - getProfile().getSerializedSize()
        - spec.getDefinition().getFunction().size()
        + spec.getArgument().size()
        + history.stream().mapToLong(run -> RUN_OVERHEAD_BYTES + run.getSerializedSize()).sum();
  }

  /** Whether runs start at the due times. */
  public boolean isFiring() {
    return !state.getPaused() && !(recurrence instanceof Recurrence.Unavailable);
  }

  public @Nullable Task findLiveRun() {
    return findTask(state.getRunTask());
  }

  /** Returns the history, oldest run first. */
  public List<ScheduleRun> listHistory() {
    return List.copyOf(history);
  }

  /** Starts a new generation, whose tasks are defined by {@code newSpec}. */
  void applySpec(ScheduleSpec newSpec) {
    if (!newSpec.equals(spec)) {
      spec = newSpec;
      recurrence = Recurrence.restore(spec);
    }
    generation++;
    Definition run = spec.getDefinition().toBuilder().setId(RUN_DEFINITION_ID).clearBatch().build();
    addDefinition(run, null);
    addDefinition(
        Definition.newBuilder()
            .setId(ON_FAILURE_DEFINITION_ID)
            .setKind(Kind.KIND_COMMAND)
            .setName("on failure")
            .setOptions(
                Options.newBuilder()
                    .addAllLabels(run.getOptions().getLabelsList())
                    .setTimeoutMillis(ON_FAILURE_TIMEOUT_MILLIS))
            .addAllRequiredCapabilities(run.getRequiredCapabilitiesList())
            .build(),
        null);
    recountBytes();
  }

  void recordRun(ScheduleRun run) {
    history.add(run);
    if (history.size() > MAX_HISTORY_RUNS) {
      history.remove();
    }
    recountBytes();
  }

  /** Discards the spec, state and history. A removed schedule remains only as its tasks' owner. */
  void clear() {
    spec = ScheduleSpec.getDefaultInstance();
    state = ScheduleState.getDefaultInstance();
    history.clear();
  }
}
