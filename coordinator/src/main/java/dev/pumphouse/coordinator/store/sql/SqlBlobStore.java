package dev.pumphouse.coordinator.store.sql;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.store.BlobStore;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Stores each part of a blob as a row. A jar is complete once it has a row in the jar table. */
public record SqlBlobStore(Database database, LeaderElection election) implements BlobStore {

  @Override
  public Set<String> touchJars(List<String> names) {
    Set<String> stored = new HashSet<>();
    election.write(
        () -> {
          for (String name : names) {
            if (database.executeUpdate(
                    "UPDATE pumphouse_jar SET touched_at = ? WHERE name = ?",
                    System.currentTimeMillis(),
                    name)
                == 1) {
              stored.add(name);
            }
          }
        });
    return stored;
  }

  /** Excludes {@link #collectJars}, which would delete the parts of an incomplete jar. */
  @Override
  public synchronized void addJar(String name, Path content) throws IOException {
    try (InputStream in = Files.newInputStream(content)) {
      for (int index = 0; ; index++) {
        int part = index;
        byte[] body = in.readNBytes(Protocol.BLOB_PART_BYTES);
        boolean isLastPart = body.length < Protocol.BLOB_PART_BYTES;
        election.write(
            () -> {
              if (body.length > 0) {
                insertPart(database, name, part, body);
              }
              if (isLastPart) {
                database.executeUpdate(
                    "INSERT INTO pumphouse_jar VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET"
                        + " touched_at = excluded.touched_at",
                    name,
                    System.currentTimeMillis());
              }
            });
        if (isLastPart) {
          return;
        }
      }
    }
  }

  @Override
  public @Nullable ByteString readPart(String name, int index) {
    List<byte[]> found =
        database.read(
            () ->
                database.queryRows(
                    "SELECT checksum, body FROM pumphouse_blob WHERE name = ? AND part = ?",
                    row -> database.readCheckedBody(row, "blob " + name),
                    name,
                    (long) index));
    return found.isEmpty() ? null : UnsafeByteOperations.unsafeWrap(found.get(0));
  }

  @Override
  public synchronized void collectJars(Set<String> inUse, long touchedBeforeMillis) {
    if (!inUse.isEmpty()) {
      // Retention counts from the last use, so that a restarted client uploads nothing again.
      var unused = touchJars(List.copyOf(inUse));
    }
    List<String> unusedJars =
        database.read(
            () ->
                database.queryRows(
                    "SELECT name FROM pumphouse_blob WHERE part = 0 AND name NOT LIKE 'result/%'"
                        + " AND name NOT IN (SELECT name FROM pumphouse_jar WHERE touched_at >= ?)",
                    row -> row.getString(1), touchedBeforeMillis));
    unusedJars.removeIf(inUse::contains);
    for (String name : unusedJars) {
      election.write(
          () -> {
            // A client may have touched the jar since the query.
            database.executeUpdate(
                "DELETE FROM pumphouse_jar WHERE name = ? AND touched_at < ?",
                name,
                touchedBeforeMillis);
            if (database
                .queryRows("SELECT 1 FROM pumphouse_jar WHERE name = ?", row -> true, name)
                .isEmpty()) {
              deleteBlob(database, name);
            }
          });
    }
    if (!unusedJars.isEmpty()) {
      database.reclaimSpace();
    }
  }

  static void insertBlob(Database database, String name, ByteString value) throws SQLException {
    for (int start = 0; start < value.size(); start += Protocol.BLOB_PART_BYTES) {
      ByteString part =
          value.substring(start, Math.min(value.size(), start + Protocol.BLOB_PART_BYTES));
      insertPart(database, name, start / Protocol.BLOB_PART_BYTES, part.toByteArray());
    }
  }

  static void deleteBlob(Database database, String name) throws SQLException {
    database.executeUpdate("DELETE FROM pumphouse_blob WHERE name = ?", name);
  }

  private static void insertPart(Database database, String name, long part, byte[] body)
      throws SQLException {
    database.executeUpdate(
        "INSERT INTO pumphouse_blob VALUES (?, ?, ?, ?) ON CONFLICT (name, part) DO UPDATE SET"
            + " checksum = excluded.checksum, body = excluded.body",
        name,
        part,
        Schema.computeChecksum(body),
        body);
  }
}
