package dev.pumphouse.coordinator.store.sql;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.pumphouse.coordinator.store.StoreException;
import dev.pumphouse.proto.Commit;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;

/** Reads a store's commits, oldest first, and checks that none is missing or changed. */
public final class JournalReader {
  private static final int ROWS_PER_READ = 2048;
  private static final long BYTES_PER_READ = 8 << 20;

  /** The sequence number and size of the snapshot, and those of the history that follows it. */
  public record Position(
      long snapshotSequence, long snapshotBytes, long sequence, long historyBytes) {}

  private final Database database;
  private final CommitChunker chunker;
  private long sequence;

  public JournalReader(Database database, Consumer<Commit> commitConsumer) {
    this.database = database;
    this.chunker = new CommitChunker(commitConsumer);
  }

  /** Passes every commit to the consumer, and returns the position at which to append. */
  public Position replayCommits() {
    String[] pointer =
        database.readSettings().getOrDefault(Schema.SNAPSHOT_SETTING, "0 0").split(" ", -1);
    try {
      long snapshotSequence = Long.parseLong(pointer[0]);
      sequence = snapshotSequence;
      long snapshotBytes = 0;
      for (long part = 0; part < Long.parseLong(pointer[1]); part++) {
        byte[] body = readSnapshotPart(part);
        snapshotBytes += body.length;
        chunker.appendChunk(body);
      }
      long historyBytes = 0;
      for (List<byte[]> rows = database.read(this::readNextRows);
          !rows.isEmpty();
          rows = database.read(this::readNextRows)) {
        for (byte[] body : rows) {
          sequence++;
          historyBytes += body.length + Schema.ROW_OVERHEAD_BYTES;
          chunker.appendChunk(body);
        }
      }
      if (chunker.hasPartialCommit()) {
        throw database.createDamageException("the end of commit " + sequence + " is missing", null);
      }
      return new Position(snapshotSequence, snapshotBytes, sequence, historyBytes);
    } catch (StoreException e) {
      throw e;
    } catch (InvalidProtocolBufferException | RuntimeException e) {
      throw database.createDamageException(
          "commit " + sequence + " cannot be applied (" + e + ")", e);
    }
  }

  private byte[] readSnapshotPart(long part) {
    String description = "part " + part + " of the snapshot";
    return database
        .read(
            () ->
                database.queryRows(
                    "SELECT checksum, body FROM pumphouse_snapshot WHERE sequence = ? AND part = ?",
                    row -> database.readCheckedBody(row, description),
                    sequence,
                    part))
        .stream()
        .findFirst()
        .orElseThrow(() -> database.createDamageException(description + " is missing", null));
  }

  /** Reads the next chunks. Their sizes are queried first, to bound the bytes of one read. */
  private List<byte[]> readNextRows() throws SQLException {
    record Size(long sequence, long bytes) {}
    long lastSequence = sequence;
    long bytes = 0;
    for (Size size :
        database.queryRows(
            "SELECT sequence, length(body) FROM pumphouse_journal WHERE sequence > ? ORDER BY"
                + " sequence LIMIT "
                + ROWS_PER_READ,
            row -> new Size(row.getLong(1), row.getLong(2)),
            sequence)) {
      lastSequence++;
      if (size.sequence() != lastSequence) {
        throw database.createDamageException("commit " + lastSequence + " is missing", null);
      }
      bytes += size.bytes();
      if (bytes > BYTES_PER_READ) {
        break;
      }
    }
    return database.queryRows(
        "SELECT sequence, checksum, body FROM pumphouse_journal WHERE sequence > ? AND sequence <="
            + " ? ORDER BY sequence",
        row -> database.readCheckedBody(row, "commit " + row.getLong(1)),
        sequence,
        lastSequence);
  }
}
