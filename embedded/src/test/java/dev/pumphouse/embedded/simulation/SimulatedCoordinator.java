package dev.pumphouse.embedded.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.model.ClockReading;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.Effect;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.model.TransactionResult;
import dev.pumphouse.coordinator.core.state.Snapshot;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.CommandSpec;
import dev.pumphouse.proto.Commit;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.ScheduleSpec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The shell around the coordinator's core, with a durable store and a process that crashes. */
final class SimulatedCoordinator {
  private static final long EPOCH_MILLIS = 1_800_000_000_000L;
  private static final List<String> SCHEDULES = List.of("often", "seldom");

  private final Simulation simulation;
  private final CoordinatorLimits limits;
  private final List<Commit> journal = new ArrayList<>();
  private final Map<String, ByteString> blobs = new HashMap<>();
  private List<Commit> snapshot = List.of();
  private int commitsInSnapshot;

  /**
   * Replaces the store with the last backup. Null in most seeds, which check stricter invariants.
   */
  private Runnable backup;

  private final boolean takesBackups;

  private CoordinatorCore core;
  private final List<SimulatedLink<?, ?>.SimulatedStream> streams = new ArrayList<>();
  private List<Effect> deferredEffects = List.of();
  private Runnable snapshotInProgress;
  private long resumeAtMillis;

  SimulatedCoordinator(Simulation simulation) {
    this.simulation = simulation;
    this.takesBackups = simulation.drawOneIn(3);
    this.limits =
        new CoordinatorLimits(
            Simulation.LEASE_MILLIS,
            simulation.drawOneIn(2) ? MemoryAssertions.drawSmallLimit(simulation) : 1 << 30);
  }

  /** Returns null while the process is dead. */
  CoordinatorCore getCore() {
    return core;
  }

  ByteString getBlob(String name) {
    return blobs.get(name);
  }

  void acceptStream(SimulatedLink<?, ?>.SimulatedStream stream) {
    streams.add(stream);
  }

  void step() {
    if (simulation.now < resumeAtMillis) {
      return;
    }
    if (core == null) {
      core = recoverCore();
    }
    deferredEffects.forEach(Effect::execute);
    deferredEffects = List.of();

    core.beginTransaction(new ClockReading(EPOCH_MILLIS + simulation.now, simulation.now));
    Collections.shuffle(streams, simulation.random);
    streams.forEach(stream -> stream.inbound.deliverDueFrames());
    streams.removeIf(stream -> stream.inbound.isDrained());
    sendAdminRequests(core.getAdminApi());
    TransactionResult result = core.finishTransaction();
    MemoryAssertions.checkUsage(simulation, core, limits);
    if (simulation.shouldInjectFault(0.08)) {
      simulation.recordCoverage(Simulation.CoverageEvent.CRASH_BEFORE_COMMIT);
      crash();
      return;
    }
    commitToStore(result);
    List<Effect> effects = result.effects();
    if (simulation.shouldInjectFault(0.08)) {
      simulation.recordCoverage(Simulation.CoverageEvent.CRASH_AFTER_COMMIT);
      effects.subList(0, simulation.random.nextInt(effects.size() + 1)).forEach(Effect::execute);
      crash();
    } else if (simulation.shouldInjectFault(0.08)) {
      deferredEffects = effects;
      resumeAtMillis = simulation.pickOutageEndMillis();
    } else {
      effects.forEach(Effect::execute);
      compactJournal();
      backUpOrRestore();
    }
  }

  private void backUpOrRestore() {
    if (takesBackups && simulation.shouldOccur(0.5)) {
      List<Commit> journalCopy = List.copyOf(journal);
      Map<String, ByteString> blobsCopy = Map.copyOf(blobs);
      List<Commit> snapshotCopy = snapshot;
      int snapshotCommitCount = commitsInSnapshot;
      Runnable restoreInvariants = simulation.invariants.takeBackup();
      backup =
          () -> {
            journal.clear();
            journal.addAll(journalCopy);
            blobs.clear();
            blobs.putAll(blobsCopy);
            snapshot = snapshotCopy;
            commitsInSnapshot = snapshotCommitCount;
            restoreInvariants.run();
          };
    } else if (backup != null && simulation.shouldOccur(0.4)) {
      crash();
      backup.run();
      simulation.restoreCount++;
    }
  }

  private void commitToStore(TransactionResult result) {
    if (result.commit().getChangesCount() > 0) {
      journal.add(result.commit());
      simulation.invariants.onCommitStored(result.commit());
    }
    blobs.putAll(result.storedResults());
    result.droppedResults().forEach(blobs::remove);
  }

  /** As in the real shell, the core keeps running while a snapshot is written. */
  private void compactJournal() {
    if (snapshotInProgress == null && simulation.shouldOccur(1)) {
      Snapshot pending = core.takeSnapshot();
      int commitCount = journal.size();
      snapshotInProgress =
          () -> {
            snapshot = new ArrayList<>();
            pending.writeTo(snapshot::add);
            commitsInSnapshot = commitCount;
          };
    } else if (snapshotInProgress != null && simulation.drawOneIn(10)) {
      snapshotInProgress.run();
      snapshotInProgress = null;
    }
  }

  private void crash() {
    core = null;
    snapshotInProgress = null;
    streams.forEach(stream -> stream.breakConnection());
    streams.clear();
    resumeAtMillis = simulation.pickOutageEndMillis();
  }

  private CoordinatorCore recoverCore() {
    CoordinatorCore fromSnapshot = new CoordinatorCore(limits);
    snapshot.forEach(fromSnapshot::restoreCommit);
    journal.subList(commitsInSnapshot, journal.size()).forEach(fromSnapshot::restoreCommit);
    if (commitsInSnapshot > 0) {
      simulation.recordCoverage(Simulation.CoverageEvent.SNAPSHOT_RECOVERY);
      CoordinatorCore fromJournal = new CoordinatorCore(limits);
      journal.forEach(fromJournal::restoreCommit);
      StoredStateAssertions.assertSameState(
          "restored from a snapshot and from the journal", fromSnapshot, fromJournal);
    }
    return fromSnapshot;
  }

  private void sendAdminRequests(AdminApi admin) {
    if (simulation.isFaultPhaseOver()) {
      admin
          .listSchedules()
          .getSchedulesList()
          .forEach(schedule -> admin.removeSchedule(schedule.getName()));
    } else if (simulation.shouldOccur(2)) {
      String name = SCHEDULES.get(simulation.random.nextInt(SCHEDULES.size()));
      boolean exists =
          admin.listSchedules().getSchedulesList().stream()
              .anyMatch(schedule -> schedule.getName().equals(name));
      switch (exists ? simulation.random.nextInt(8) : 0) {
        case 0 -> saveScheduleIfItFits(admin, name);
        case 1 -> admin.removeSchedule(name);
        case 2, 3 -> admin.setSchedulePaused(name, simulation.drawOneIn(3));
        default -> admin.triggerSchedule(name);
      }
    }
  }

  private void saveScheduleIfItFits(AdminApi admin, String name) {
    try {
      admin.saveSchedule(createSchedule(name));
    } catch (RequestRejectedException rejection) {
      assertThat(rejection).hasMessageContaining("has no memory for");
    }
  }

  private ScheduleSpec createSchedule(String name) {
    return ScheduleSpec.newBuilder()
        .setName(name)
        .setEveryMillis(name.equals("often") ? 400 : 3000)
        .setJitterMillis(simulation.drawOneIn(3) ? 100 : 0)
        .setDefinition(
            Definition.newBuilder().setOptions(Job.createOptions(1 + simulation.random.nextInt(2))))
        .setArgument(simulation.invariants.addScheduleJob(name).toArgument())
        .setOnFailure(CommandSpec.newBuilder().addArguments("alert"))
        .build();
  }

  boolean isSettled() {
    if (core == null || simulation.now < resumeAtMillis) {
      return false;
    }
    ClusterStatus status = core.getAdminApi().getStatus();
    return core.getMillisUntilDue() > 0
        && status.getSchedules() == 0
        && status.getSessionsList().stream().allMatch(session -> session.getUnread() == 0);
  }

  void checkFinalState() {
    StoredStateAssertions.assertSameState("live and recovered", core, recoverCore());
    MemoryAssertions.assertNothingPending(core);
    ClusterStatus status = core.getAdminApi().getStatus();
    assertThat(status.getCounts().getQueued() + status.getCounts().getRunning())
        .as("live tasks")
        .isZero();
    assertThat(blobs.keySet())
        .as("stored results")
        .allMatch(simulation.invariants::isResultOfKeyedTask);
  }
}
