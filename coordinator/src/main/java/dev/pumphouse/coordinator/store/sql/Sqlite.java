package dev.pumphouse.coordinator.store.sql;

import dev.pumphouse.common.util.ByteText;
import dev.pumphouse.common.util.FileOperations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.stream.Stream;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/** An SQLite file in the data directory, in WAL mode, synced on every commit. */
public record Sqlite(Path file) implements Dialect {
  /**
   * A small commit writes and syncs a whole page, and a large commit's cost grows with its pages.
   */
  private static final int PAGE_BYTES = 8 << 10;

  private static final int PAGES_PER_VACUUM_STEP = 256;
  private static final int BUSY_TIMEOUT_MILLIS = 10_000;

  /** The WAL is checkpointed at this size. Pages that were freed meanwhile are not copied. */
  private static final int WAL_BYTES = 24 << 20;

  /** SQLite's limit of 512 bytes for a path, less the longest file name that this class uses. */
  private static final int MAX_DIRECTORY_BYTES = 470;

  public static Sqlite in(Path directory) {
    return new Sqlite(directory.toAbsolutePath().resolve("pumphouse.db"));
  }

  /** A dangling link counts: its volume may be unmounted, and a new store must not replace it. */
  @Override
  public boolean exists() {
    return Files.exists(file, LinkOption.NOFOLLOW_LINKS);
  }

  /** SQLite would apply an old store's WAL to a new file of the same name. */
  void checkNoOrphanedWal() throws IOException {
    Path wal = file.resolveSibling(file.getFileName() + "-wal");
    if (Files.exists(wal) && Files.size(wal) > 0) {
      throw new IOException(
          wal + " is the write-ahead log of a missing store: restore the store, or delete the log");
    }
  }

  /** Waits for another process's write. A plain BEGIN that has read first would fail at once. */
  @Override
  public String getBeginStatement() {
    return "BEGIN IMMEDIATE";
  }

  @Override
  public Connection connect(boolean readOnly) throws SQLException, IOException {
    Path directory = file.resolveSibling("");
    SqliteLibrary.load(directory);
    try {
      return openConnection(readOnly);
    } catch (SQLException | IOException e) {
      int directoryBytes = ByteText.encode(ByteText.fromPath(directory.toRealPath())).length;
      if (directoryBytes > MAX_DIRECTORY_BYTES) {
        throw new IOException(
            "its directory's path has "
                + directoryBytes
                + " bytes, and SQLite's limit is "
                + MAX_DIRECTORY_BYTES,
            e);
      }
      throw e;
    }
  }

  private Connection openConnection(boolean readOnly) throws SQLException, IOException {
    if (!exists()) {
      checkNoOrphanedWal();
      // Created under a temporary name, so that a file without tables always means corruption.
      FileOperations.replaceAtomically(file, Sqlite::createDatabaseFile);
    }
    SQLiteConfig config = new SQLiteConfig();
    config.setReadOnly(readOnly);
    config.setBusyTimeout(BUSY_TIMEOUT_MILLIS);
    config.setGetGeneratedKeys(false);
    if (!readOnly) {
      config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
      config.setJournalSizeLimit(2 * WAL_BYTES);
    }
    Connection connection = config.createConnection(toJdbcUrl(file));
    try (Statement sql = connection.createStatement()) {
      if (!readOnly) {
        enableWal(sql);
      }
      // A store keeps the page size that it was created with.
      int pageBytes = sql.executeQuery("PRAGMA page_size").getInt(1);
      sql.execute("PRAGMA wal_autocheckpoint = " + WAL_BYTES / pageBytes);
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  /** A backup is not in WAL mode, so that it can be read from a read-only file system. */
  private static void enableWal(Statement sql) throws SQLException {
    try (ResultSet mode = sql.executeQuery("PRAGMA journal_mode")) {
      if (mode.next() && mode.getString(1).equals("wal")) {
        return;
      }
    }
    // Only the header changes. A journal file left by a crash would block read-only connections.
    disableJournalFile(sql);
    sql.execute("PRAGMA journal_mode = WAL");
  }

  /** Commits then write straight to the database file, and fail if it cannot hold them. */
  static void disableJournalFile(Statement sql) throws SQLException {
    sql.execute("PRAGMA journal_mode = MEMORY");
  }

  private static void createDatabaseFile(Path partial) throws IOException {
    try (Connection connection = new SQLiteConfig().createConnection(toJdbcUrl(partial));
        Statement sql = connection.createStatement()) {
      sql.execute("PRAGMA page_size = " + PAGE_BYTES);
      sql.execute("PRAGMA auto_vacuum = INCREMENTAL");
      Schema.createTables(connection, "INTEGER", "BLOB");
      sql.execute("PRAGMA journal_mode = WAL");
    } catch (SQLException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Uses a URI, so that a "?" in a directory name is not parsed as the start of options. */
  private static String toJdbcUrl(Path file) {
    return "jdbc:sqlite:" + file.toUri();
  }

  @Override
  public boolean isShared() {
    return false;
  }

  @Override
  public boolean reclaimSpace(Connection connection) throws SQLException {
    try (Statement sql = connection.createStatement()) {
      sql.executeUpdate("PRAGMA incremental_vacuum(" + PAGES_PER_VACUUM_STEP + ")");
      try (ResultSet free = sql.executeQuery("PRAGMA freelist_count")) {
        if (free.next() && free.getLong(1) > 0) {
          return true;
        }
      }
      // While a backup is reading, the checkpoint must stop early instead of waiting.
      sql.execute("PRAGMA busy_timeout = 0");
      sql.execute("PRAGMA wal_checkpoint(TRUNCATE)");
      sql.execute("PRAGMA busy_timeout = " + BUSY_TIMEOUT_MILLIS);
      return false;
    }
  }

  @Override
  public boolean isDamage(SQLException e) {
    // SQLITE_ERROR is a missing table or column, since the statements themselves are valid.
    return Stream.of(
            SQLiteErrorCode.SQLITE_CORRUPT,
            SQLiteErrorCode.SQLITE_NOTADB,
            SQLiteErrorCode.SQLITE_ERROR)
        .anyMatch(code -> code.code == (e.getErrorCode() & 0xff));
  }

  @Override
  public String describeLocation() {
    return file.toString();
  }
}
