package dev.pumphouse.coordinator.store.sql;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.coordinator.store.StoreException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Copies a consistent snapshot of a store while its coordinator keeps serving. Each method either
 * leaves a copy that is durable and has been read back, or throws and leaves no copy.
 */
public final class Backup {
  private static final int ROWS_PER_FETCH = 32;

  private Backup() {}

  /** Makes {@code directory} a data directory that a coordinator can start on. */
  public static void copyToDirectory(Dialect source, Path directory) throws IOException {
    Sqlite target = Sqlite.in(directory);
    if (target.exists()) {
      throw new IOException(target.file() + " exists already: specify a new directory");
    }
    target.checkNoOrphanedWal();
    Database.openExisting(source).close();
    // The paths that this call creates, innermost first.
    List<Path> createdPaths =
        Stream.iterate(
                directory.toAbsolutePath(),
                path -> path != null && Files.notExists(path, NOFOLLOW_LINKS),
                Path::getParent)
            .collect(Collectors.toCollection(ArrayList::new));
    try {
      // Stage the copy, so that an interrupted one is never mistaken for a store.
      Path staging =
          Files.createTempDirectory(FileOperations.createPrivateDirectory(directory), ".partial");
      try {
        Sqlite staged = Sqlite.in(staging);
        copyStore(source, staged);
        syncPath(staged.file(), WRITE);
        createdPaths.add(0, Files.move(staged.file(), target.file()));
      } finally {
        FileOperations.deleteTree(staging);
      }
      for (Path path : createdPaths) {
        syncPath(path.resolveSibling("."), READ);
      }
    } catch (IOException | RuntimeException e) {
      // Not recursive: a directory stays if another process has added a file to it.
      createdPaths.forEach(path -> path.toFile().delete());
      throw e;
    }
  }

  private static void syncPath(Path path, OpenOption mode) throws IOException {
    try (FileChannel channel = FileChannel.open(path, mode)) {
      channel.force(/* metaData= */ true);
    }
  }

  /** Copies into a store that has never been used, in one transaction. */
  public static void copyStore(Dialect source, Dialect target) throws IOException {
    copyStore(source, target, Migrations.RELEASED);
  }

  /** The copy has the source's format, so that the release which wrote it can still read it. */
  static void copyStore(Dialect source, Dialect target, Migrations migrations) throws IOException {
    try (Database sourceDatabase = Database.openExisting(source, migrations);
        Database targetDatabase = Database.open(target, /* readOnly= */ false, migrations)) {
      Connection sourceConnection = sourceDatabase.getConnection();
      if (source.isShared()) { // SQLite's transactions always read a consistent snapshot.
        sourceConnection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
      }
      sourceConnection.setAutoCommit(false);
      checkUnused(targetDatabase);
      checkComplete(sourceDatabase);
      if (target instanceof Sqlite) {
        // With a WAL the copy would need twice its size, and closing ignores a failed checkpoint.
        try (Statement sql = targetDatabase.getConnection().createStatement()) {
          Sqlite.disableJournalFile(sql);
        } catch (SQLException e) {
          throw Database.translateException(target, "write to", e);
        }
      }
      targetDatabase.writeExclusively(
          () -> {
            checkUnused(targetDatabase); // A coordinator may have started on it meanwhile.
            int format = sourceDatabase.readFormat();
            migrations.applySteps(targetDatabase, format);
            for (String table : migrations.listTables(format)) {
              copyTable(sourceDatabase, targetDatabase, table);
            }
            // Otherwise the copy's tickets would also list the coordinators of the source.
            targetDatabase.executeUpdate(
                "DELETE FROM pumphouse_setting WHERE name LIKE ?", Database.ADDRESSES_PREFIX + "%");
            checkComplete(targetDatabase);
          });
    } catch (SQLException e) {
      throw Database.translateException(source, "read", e);
    }
  }

  private static void checkUnused(Database store) {
    if (store.readSettings().size() > 1
        || !store
            .read(() -> store.queryRows("SELECT 1 FROM pumphouse_journal LIMIT 1", row -> true))
            .isEmpty()) {
      throw new StoreException(
          "the store "
              + store.dialect.describeLocation()
              + " is in use already: specify an empty store",
          null);
    }
  }

  /** Checks that no commit, snapshot part or inner blob part is missing, and that commits parse. */
  private static void checkComplete(Database store) {
    var unused = new JournalReader(store, commit -> {}).replayCommits();
    List<String> incompleteBlobs =
        store.read(
            () ->
                store.queryRows(
                    "SELECT name FROM pumphouse_blob GROUP BY name HAVING count(*) <> max(part) +"
                        + " 1",
                    row -> row.getString(1)));
    if (!incompleteBlobs.isEmpty()) {
      throw store.createDamageException(
          "a part of blob " + incompleteBlobs.get(0) + " is missing", null);
    }
  }

  private static void copyTable(Database sourceDatabase, Database targetDatabase, String table)
      throws SQLException {
    targetDatabase.executeUpdate("DELETE FROM " + table);
    long sourceRowCount =
        scanTable(
            sourceDatabase,
            table,
            values -> {
              String placeholders = String.join(", ", Collections.nCopies(values.length, "?"));
              String insert = "INSERT INTO " + table + " VALUES (" + placeholders + ")";
              targetDatabase.runLocked(
                  "write to", () -> targetDatabase.executeUpdate(insert, values));
            });
    long targetRowCount = scanTable(targetDatabase, table, values -> {});
    if (targetRowCount != sourceRowCount) {
      throw new SQLException(
          table + " has " + targetRowCount + " rows, expected " + sourceRowCount);
    }
  }

  /** Reads every row, checks the checksum of its body, and returns the row count. */
  private static long scanTable(Database store, String table, Consumer<Object[]> consumer) {
    return store.read(
        () -> {
          try (Statement sql = store.getConnection().createStatement()) {
            sql.setFetchSize(ROWS_PER_FETCH);
            ResultSet rows = sql.executeQuery("SELECT * FROM " + table);
            Object[] values = new Object[rows.getMetaData().getColumnCount()];
            long rowCount = 0;
            for (; rows.next(); rowCount++) {
              for (int i = 0; i < values.length; i++) {
                Object value = rows.getObject(i + 1);
                values[i] =
                    value instanceof byte[]
                        ? store.readCheckedBody(rows, "a row of " + table)
                        : value;
              }
              consumer.accept(values);
            }
            return rowCount;
          }
        });
  }
}
