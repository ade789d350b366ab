package dev.pumphouse.coordinator.store.sql;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.zip.CRC32C;

/** The tables of format 1, in which every store is created. {@link Migrations} changes them. */
final class Schema {
  static final int INITIAL_FORMAT = 1;
  static final List<String> TABLES =
      List.of(
          "pumphouse_setting",
          "pumphouse_journal",
          "pumphouse_snapshot",
          "pumphouse_blob",
          "pumphouse_jar");

  /** The setting that holds the snapshot's last sequence number and its part count. */
  static final String SNAPSHOT_SETTING = "snapshot";

  /** The estimated size of a journal row without its body. */
  static final int ROW_OVERHEAD_BYTES = 32;

  private Schema() {}

  /** {@code keyType} and {@code blobType} are the column types of a 64-bit key and of a blob. */
  static void createTables(Connection connection, String keyType, String blobType)
      throws SQLException {
    try (Statement sql = connection.createStatement()) {
      sql.execute("CREATE TABLE pumphouse_setting (name TEXT PRIMARY KEY, value TEXT NOT NULL)");
      sql.execute(
          "CREATE TABLE pumphouse_journal (sequence %s PRIMARY KEY, checksum BIGINT NOT NULL, body %s NOT NULL)"
              .formatted(keyType, blobType));
      sql.execute(
          "CREATE TABLE pumphouse_snapshot (sequence BIGINT, part BIGINT, checksum BIGINT NOT NULL, body %s NOT NULL, PRIMARY KEY (sequence, part))"
              .formatted(blobType));
      sql.execute(
          "CREATE TABLE pumphouse_blob (name TEXT, part BIGINT, checksum BIGINT NOT NULL, body %s NOT NULL, PRIMARY KEY (name, part))"
              .formatted(blobType));
      sql.execute("CREATE TABLE pumphouse_jar (name TEXT PRIMARY KEY, touched_at BIGINT NOT NULL)");
      sql.execute("INSERT INTO pumphouse_setting VALUES ('format', '" + INITIAL_FORMAT + "')");
    }
  }

  static long computeChecksum(byte[] body) {
    CRC32C checksum = new CRC32C();
    checksum.update(body);
    return checksum.getValue();
  }
}
