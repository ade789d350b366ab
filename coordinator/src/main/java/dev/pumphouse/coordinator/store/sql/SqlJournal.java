package dev.pumphouse.coordinator.store.sql;

import com.google.protobuf.ByteString;
import dev.pumphouse.coordinator.core.model.TransactionResult;
import dev.pumphouse.coordinator.core.state.Snapshot;
import dev.pumphouse.coordinator.store.Journal;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** A journal in SQL tables: the latest snapshot, then one row for each chunk of each commit. */
public final class SqlJournal implements Journal {

  private static final long BUSY_HISTORY_BYTES = 32 << 20;
  private static final long IDLE_HISTORY_BYTES = 256 << 10;
  private static final long DELETE_STEP_BYTES = 2 << 20;

  private final Database database;
  private final LeaderElection election;

  private long sequence;
  private long firstHistorySequence;
  private long historyBytes;
  private long stateBytesAtSnapshot;
  private volatile long snapshotBytes;
  private boolean hasReclaimableSpace = true;

  public SqlJournal(Database database, LeaderElection election, JournalReader.Position position) {
    this.database = database;
    this.election = election;
    sequence = position.sequence();
    firstHistorySequence = position.snapshotSequence() + 1;
    historyBytes = position.historyBytes();
    snapshotBytes = position.snapshotBytes();
    stateBytesAtSnapshot = position.snapshotBytes();
  }

  @Override
  public void commit(TransactionResult transaction) {
    if (transaction.commit().getChangesCount() > 0) {
      byte[] body = transaction.commit().toByteArray();
      election.write(
          () -> {
            for (byte[] row : CommitChunker.splitCommit(body)) {
              database.executeUpdate(
                  "INSERT INTO pumphouse_journal VALUES (?, ?, ?)",
                  ++sequence,
                  Schema.computeChecksum(row),
                  row);
            }
            for (String name : transaction.droppedResults()) {
              SqlBlobStore.deleteBlob(database, name);
            }
            for (Map.Entry<String, ByteString> result : transaction.storedResults().entrySet()) {
              SqlBlobStore.insertBlob(database, result.getKey(), result.getValue());
            }
          });

      historyBytes += body.length + Schema.ROW_OVERHEAD_BYTES;
      hasReclaimableSpace |= !transaction.droppedResults().isEmpty();
    }
    election.confirmLeadership();
  }

  @Override
  public Optional<Runnable> planCompaction(
      long stateBytes, boolean idle, Supplier<Snapshot> snapshots) {
    boolean historyTooLarge =
        historyBytes
            > Math.max(
                idle ? IDLE_HISTORY_BYTES : BUSY_HISTORY_BYTES,
                Math.min(snapshotBytes, stateBytes));
    boolean stateHasShrunk =
        idle && historyBytes > 0 && stateBytes + IDLE_HISTORY_BYTES < stateBytesAtSnapshot / 2;
    if (!historyTooLarge && !stateHasShrunk) {
      // A busy store would reuse the free space at once.
      boolean reclaim = idle && hasReclaimableSpace;
      hasReclaimableSpace &= !idle;
      return reclaim ? Optional.of(database::reclaimSpace) : Optional.empty();
    }
    Snapshot snapshot = snapshots.get();
    long firstSequence = firstHistorySequence;
    long lastSequence = sequence;
    long rowsPerDelete =
        Math.max(1, (lastSequence - firstSequence + 1) * DELETE_STEP_BYTES / historyBytes);
    historyBytes = 0;
    firstHistorySequence = lastSequence + 1;
    stateBytesAtSnapshot = stateBytes;
    hasReclaimableSpace = true;
    return Optional.of(
        () -> {
          writeSnapshot(snapshot, lastSequence);
          deleteHistory(firstSequence, lastSequence, rowsPerDelete);
        });
  }

  private void writeSnapshot(Snapshot snapshot, long lastSequence) {
    // A crash may have left some parts of an earlier attempt.
    election.write(
        () ->
            database.executeUpdate(
                "DELETE FROM pumphouse_snapshot WHERE sequence = ?", lastSequence));
    AtomicLong partCount = new AtomicLong();
    AtomicLong byteCount = new AtomicLong();
    snapshot.writeTo(
        commit -> {
          byte[] body = commit.toByteArray();
          byteCount.addAndGet(body.length);
          for (byte[] row : CommitChunker.splitCommit(body)) {
            election.write(
                () ->
                    database.executeUpdate(
                        "INSERT INTO pumphouse_snapshot VALUES (?, ?, ?, ?)",
                        lastSequence,
                        partCount.getAndIncrement(),
                        Schema.computeChecksum(row),
                        row));
          }
        });
    election.write(
        () -> database.upsertSetting(Schema.SNAPSHOT_SETTING, lastSequence + " " + partCount));
    snapshotBytes = byteCount.get();
  }

  private void deleteHistory(long firstSequence, long lastSequence, long rowsPerDelete) {
    for (long deletedSequence = firstSequence - 1;
        deletedSequence < lastSequence;
        deletedSequence += rowsPerDelete) {
      long stepEndSequence = Math.min(lastSequence, deletedSequence + rowsPerDelete);
      election.write(
          () ->
              database.executeUpdate(
                  "DELETE FROM pumphouse_journal WHERE sequence <= ?", stepEndSequence));
    }
    for (long[] part :
        database.read(
            () ->
                database.queryRows(
                    "SELECT sequence, part FROM pumphouse_snapshot WHERE sequence < ?",
                    row -> new long[] {row.getLong(1), row.getLong(2)},
                    lastSequence))) {
      election.write(
          () ->
              database.executeUpdate(
                  "DELETE FROM pumphouse_snapshot WHERE sequence = ? AND part = ?",
                  part[0],
                  part[1]));
    }
  }
}
