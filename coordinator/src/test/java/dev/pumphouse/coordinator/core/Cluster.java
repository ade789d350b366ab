package dev.pumphouse.coordinator.core;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.model.ClockReading;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.Effect;
import dev.pumphouse.coordinator.core.model.TransactionResult;
import dev.pumphouse.coordinator.core.state.MemoryUsage;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.Commit;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskDetail;
import dev.pumphouse.proto.TaskQuery;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A core with a fake clock and scripted peers. Each event is a transaction of its own, and every
 * commit is kept, so that the core can be restarted.
 */
final class Cluster {
  static final long LEASE_MILLIS = 30_000;
  static final long START_MILLIS = Instant.parse("2027-01-04T12:00:00Z").toEpochMilli();

  final Map<String, ByteString> blobs = new HashMap<>();

  /** Task names by session id and task number, since an agent is not sent the names. */
  final Map<List<Long>, String> taskNames = new HashMap<>();

  final List<Peer<?>> peers = new ArrayList<>();
  private final CoordinatorLimits limits;
  private final List<Commit> journal = new ArrayList<>();
  private CoordinatorCore core;
  private long wallMillis = START_MILLIS;
  private long monotonicMillis = 1;
  private int clientCount;

  Cluster() {
    this(1L << 30);
  }

  Cluster(long memoryBytes) {
    limits = new CoordinatorLimits(LEASE_MILLIS, memoryBytes);
    core = new CoordinatorCore(limits);
  }

  FakeAgent connectAgent(String name, int slots, String... labels) {
    FakeAgent agent =
        new FakeAgent(
            this,
            AgentSpec.newBuilder()
                .setId(name + "-id")
                .setName(name)
                .setSlots(slots)
                .addAllLabels(List.of(labels))
                .build());
    agent.connect();
    return agent;
  }

  FakeClient connectClient() {
    return connectClient("");
  }

  FakeClient connectClient(String sessionName) {
    FakeClient client = new FakeClient(this, "client " + ++clientCount, sessionName);
    client.connect();
    return client;
  }

  long getWallMillis() {
    return wallMillis;
  }

  long getMonotonicMillis() {
    return monotonicMillis;
  }

  void runTransaction(Consumer<CoordinatorCore> events) {
    core.beginTransaction(new ClockReading(wallMillis, monotonicMillis));
    try {
      events.accept(core);
    } finally {
      TransactionResult result = core.finishTransaction();
      if (result.commit().getChangesCount() > 0) {
        journal.add(result.commit());
      }
      for (Change change : result.commit().getChangesList()) {
        Submit submit = change.getSubmitted();
        taskNames.put(
            List.of(change.getSession(), submit.getTask()), submit.getAttributes().getName());
      }
      blobs.putAll(result.storedResults());
      result.droppedResults().forEach(blobs::remove);
      result.effects().forEach(Effect::execute);
    }
  }

  @CanIgnoreReturnValue
  <T> T callAdminApi(Function<AdminApi, T> request) {
    List<T> response = new ArrayList<>();
    runTransaction(runningCore -> response.add(request.apply(runningCore.getAdminApi())));
    return response.get(0);
  }

  /**
   * Advances the clocks, and runs a transaction whenever one is due. Connected peers send
   * heartbeats.
   */
  void advanceTime(long millis) {
    for (long remainingMillis = millis; remainingMillis > 0; ) {
      long stepMillis = Math.min(remainingMillis, Math.max(1, core.getMillisUntilDue()));
      suspendFor(stepMillis);
      runTransaction(runningCore -> peers.forEach(peer -> peer.sendHeartbeat(runningCore)));
      remainingMillis -= stepMillis;
    }
  }

  /** Advances the clocks without running a transaction. */
  void suspendFor(long millis) {
    wallMillis += millis;
    monotonicMillis += millis;
  }

  void shiftWallClock(long millis) {
    wallMillis += millis;
  }

  /** Crashes the core, and starts another from the journal. Peers must connect again. */
  void restartAfter(long downMillis) {
    suspendFor(downMillis);
    peers.clear();
    core = new CoordinatorCore(limits);
    journal.forEach(core::restoreCommit);
    runTransaction(unused -> {});
  }

  MemoryUsage getMemoryUsage() {
    return core.getMemoryUsage();
  }

  /** Returns the stored commits, which a test may edit before a restart. */
  List<Commit> getJournal() {
    return journal;
  }

  /** Replaces the journal with a snapshot. */
  void compactJournal() {
    journal.clear();
    core.takeSnapshot().writeTo(journal::add);
  }

  TaskDetail getTaskDetail(String id) {
    return callAdminApi(admin -> admin.getTask(TaskQuery.newBuilder().setId(id).build()));
  }
}
