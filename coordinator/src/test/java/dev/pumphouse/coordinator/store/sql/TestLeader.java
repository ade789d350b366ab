package dev.pumphouse.coordinator.store.sql;

import com.google.protobuf.ByteString;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.model.ClockReading;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.model.TransactionResult;
import dev.pumphouse.coordinator.store.StoreException;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Publish;
import dev.pumphouse.proto.ToClientFrame;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A real core on a real store, with one client. The test runs each iteration itself. */
final class TestLeader implements AutoCloseable, FrameSink<ToClientFrame> {
  final Database database;
  final LeaderElection election;
  final SqlJournal journal;
  final SqlBlobStore blobStore;
  private final CoordinatorCore core = new CoordinatorCore(new CoordinatorLimits(30_000, 1L << 30));
  private long sequence;

  TestLeader(Dialect store) throws InterruptedException {
    database = Database.open(store, /* readOnly= */ false);
    try {
      election = LeaderElection.awaitLeadership(database, () -> {});
      journal =
          new SqlJournal(
              database, election, new JournalReader(database, core::restoreCommit).replayCommits());
    } catch (StoreException e) {
      database.close();
      throw e;
    }
    blobStore = new SqlBlobStore(database, election);
    ClientHello.Builder hello =
        ClientHello.newBuilder().setClientId("client").setSessionName("kept");
    runIteration(ClientFrame.newBuilder().setHello(hello).build());
  }

  /** Makes one commit. An empty {@code value} removes {@code key}. */
  void publishEntry(String key, String value) {
    Publish.Builder entry =
        Publish.newBuilder().setKey(key).setValue(ByteString.copyFromUtf8(value));
    runIteration(
        ClientFrame.newBuilder()
            .setSequence(++sequence)
            .addMessages(ClientMessage.newBuilder().setPublish(entry))
            .build());
  }

  /** Runs an iteration that changes nothing. */
  void sendHeartbeat() {
    runIteration(ClientFrame.newBuilder().setSequence(sequence).build());
  }

  private void runIteration(ClientFrame frame) {
    core.beginTransaction(new ClockReading(1_000_000, 1));
    core.onClientFrame(this, frame);
    TransactionResult transaction = core.finishTransaction();
    journal.commit(transaction);
    transaction.effects().forEach(effect -> effect.execute());
  }

  /** Returns the maintenance job that is due, if any. */
  Optional<Runnable> planCompaction(boolean idle) {
    return journal.planCompaction(core.getEstimatedBytes(), idle, core::takeSnapshot);
  }

  /** Runs maintenance jobs until none is due, as an idle coordinator does. */
  void runIdleMaintenance() {
    for (Optional<Runnable> job = planCompaction(true);
        job.isPresent();
        job = planCompaction(true)) {
      job.get().run();
    }
  }

  Map<String, String> readBlackboard() {
    Map<String, String> entries = new HashMap<>();
    core.takeSnapshot()
        .writeTo(
            commit ->
                commit.getChangesList().stream()
                    .filter(Change::hasPublished)
                    .map(Change::getPublished)
                    .forEach(
                        entry -> entries.put(entry.getKey(), entry.getValue().toStringUtf8())));
    return entries;
  }

  long queryLong(String query) {
    return database.read(() -> database.queryRows(query, row -> row.getLong(1))).get(0);
  }

  void executeUpdate(String statement, Object... parameters) {
    database.write(() -> database.executeUpdate(statement, parameters));
  }

  @Override
  public void send(ToClientFrame frame) {
    sequence = Math.max(sequence, frame.getWelcome().getSequence());
  }

  @Override
  public long getPendingBytes() {
    return 0;
  }

  @Override
  public boolean isCongested() {
    return false;
  }

  @Override
  public void close(RequestRejectedException reason) {
    throw reason;
  }

  @Override
  public void close() {
    election.releaseLeadership();
    database.close();
  }
}
