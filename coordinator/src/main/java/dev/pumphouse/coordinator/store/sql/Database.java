package dev.pumphouse.coordinator.store.sql;

import com.google.common.collect.ImmutableSortedMap;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.coordinator.store.StoreException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a store, which threads share under a fair lock. Every transaction is short, so
 * a snapshot or an upload delays a commit by one part at most.
 */
public final class Database implements AutoCloseable {
  /** The name prefix of the settings in which coordinators record their addresses. */
  public static final String ADDRESSES_PREFIX = "addresses.";

  @FunctionalInterface
  interface Operation<T extends @Nullable Object> {
    T run() throws SQLException;
  }

  @FunctionalInterface
  interface Statements {
    void run() throws SQLException;
  }

  @FunctionalInterface
  interface RowMapper<T> {
    T mapRow(ResultSet row) throws SQLException;
  }

  final Dialect dialect;
  private final int latestFormat;
  private final Connection connection;
  private final ReentrantLock connectionLock = new ReentrantLock(/* fair= */ true);
  private final Map<String, PreparedStatement> preparedStatements = new HashMap<>();

  private Database(Dialect dialect, int latestFormat, Connection connection) {
    this.latestFormat = latestFormat;
    this.dialect = dialect;
    this.connection = connection;
  }

  /** Opens the store, creating it if there is none, and checks its format. */
  public static Database open(Dialect dialect, boolean readOnly) {
    return open(dialect, readOnly, Migrations.RELEASED);
  }

  /** Accepts any format up to the latest of {@code migrations}, and does not migrate. */
  public static Database open(Dialect dialect, boolean readOnly, Migrations migrations) {
    Database database;
    try {
      database = new Database(dialect, migrations.getLatestFormat(), dialect.connect(readOnly));
    } catch (SQLException e) {
      throw translateException(dialect, "open", e);
    } catch (IOException e) {
      throw new StoreException(
          "cannot create the store "
              + dialect.describeLocation()
              + ": "
              + FileOperations.describeError(e),
          e);
    }
    try {
      var unused = database.readFormat();
      return database;
    } catch (RuntimeException e) {
      database.close();
      throw e;
    }
  }

  /** Opens the store read-only. Unlike {@link #open}, throws if the store does not exist. */
  public static Database openExisting(Dialect dialect) throws IOException {
    return openExisting(dialect, Migrations.RELEASED);
  }

  static Database openExisting(Dialect dialect, Migrations migrations) throws IOException {
    try {
      if (!dialect.exists()) {
        throw new IOException("there is no store at " + dialect.describeLocation());
      }
    } catch (SQLException e) {
      throw translateException(dialect, "open", e);
    }
    return open(dialect, /* readOnly= */ true, migrations);
  }

  public boolean isShared() {
    return dialect.isShared();
  }

  /** Throws if the format is newer than this release reads. */
  int readFormat() {
    String format = readSettings().getOrDefault("format", "");
    if (!format.matches("[1-9]\\d{0,8}")) {
      throw createDamageException("its format setting is missing or invalid", null);
    }
    if (Integer.parseInt(format) > latestFormat) {
      throw new StoreException.Unusable(
          "the store "
              + dialect.describeLocation()
              + " has format "
              + format
              + ", from a newer Pumphouse; this one reads format "
              + latestFormat
              + ", and has left it untouched",
          null);
    }
    return Integer.parseInt(format);
  }

  public Map<String, String> readSettings() {
    return ImmutableSortedMap.copyOf(
        read(
            () ->
                queryRows(
                    "SELECT name, value FROM pumphouse_setting",
                    row -> Map.entry(row.getString(1), row.getString(2)))));
  }

  /** Keeps an existing value, so that coordinators that start concurrently agree on one. */
  public void writeSettingIfAbsent(String name, String value) {
    write(
        () ->
            executeUpdate(
                "INSERT INTO pumphouse_setting VALUES (?, ?) ON CONFLICT (name) DO NOTHING",
                name,
                value));
  }

  public void writeSetting(String name, String value) {
    write(() -> upsertSetting(name, value));
  }

  void upsertSetting(String name, String value) throws SQLException {
    executeUpdate(
        "INSERT INTO pumphouse_setting VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value ="
            + " excluded.value",
        name,
        value);
  }

  <T extends @Nullable Object> T read(Operation<T> operation) {
    return runLocked("read", operation);
  }

  /** Runs the statements as one transaction. */
  void write(Statements statements) {
    runLocked(
        "write to",
        () -> {
          executeUpdate(dialect.getBeginStatement());
          try {
            statements.run();
            return executeUpdate("COMMIT");
          } catch (SQLException | RuntimeException | Error e) {
            try {
              executeUpdate("ROLLBACK");
            } catch (SQLException rollbackFailure) {
              e.addSuppressed(rollbackFailure);
            }
            throw e;
          }
        });
  }

  /** Runs a transaction of any duration. Other connections can write nothing until it ends. */
  void writeExclusively(Statements statements) {
    if (!isShared()) {
      write(statements); // SQLite has one writer at a time, and no timeouts.
      return;
    }
    runLocked(
        "write to",
        () -> {
          int timeoutMillis = connection.getNetworkTimeout();
          // With auto-commit on, the driver would ignore the fetch size and buffer whole tables.
          connection.setAutoCommit(false);
          try {
            executeUpdate("SET LOCAL idle_in_transaction_session_timeout = 0");
            executeUpdate("LOCK TABLE pumphouse_leader, pumphouse_setting IN EXCLUSIVE MODE");
            connection.setNetworkTimeout(Runnable::run, 0);
            statements.run();
            connection.commit();
          } finally {
            if (!connection.isClosed()) {
              connection.rollback();
              connection.setAutoCommit(true);
              connection.setNetworkTimeout(Runnable::run, timeoutMillis);
            }
          }
          return true;
        });
  }

  /** Returns free space to the file system, in steps that each delay a commit only briefly. */
  void reclaimSpace() {
    boolean hasFreeSpace = true;
    while (hasFreeSpace && !Thread.currentThread().isInterrupted()) {
      hasFreeSpace = runLocked("write to", () -> dialect.reclaimSpace(connection));
    }
  }

  /** {@code verb} completes the error message "cannot ... the store". */
  <T extends @Nullable Object> T runLocked(String verb, Operation<T> operation) {
    connectionLock.lock();
    try {
      return operation.run();
    } catch (SQLException e) {
      preparedStatements.clear(); // SQLite's driver finalises a statement that has failed.
      throw translateException(dialect, verb, e);
    } finally {
      connectionLock.unlock();
    }
  }

  /** Returns the changed row count. Call it only inside {@link #read} or {@link #write}. */
  int executeUpdate(String sql, Object... parameters) throws SQLException {
    PreparedStatement statement = prepareStatement(sql, parameters);
    int rows = statement.executeUpdate();
    statement.clearParameters();
    return rows;
  }

  <T> List<T> queryRows(String sql, RowMapper<T> mapper, Object... parameters) throws SQLException {
    List<T> rows = new ArrayList<>();
    try (ResultSet result = prepareStatement(sql, parameters).executeQuery()) {
      while (result.next()) {
        rows.add(mapper.mapRow(result));
      }
    }
    return rows;
  }

  /** Returns the "body" column of {@code row}, verified against its "checksum" column. */
  byte[] readCheckedBody(ResultSet row, String description) throws SQLException {
    byte[] body = row.getBytes("body");
    if (body == null || Schema.computeChecksum(body) != row.getLong("checksum")) {
      throw createDamageException(description + " fails its checksum", null);
    }
    return body;
  }

  private PreparedStatement prepareStatement(String sql, Object... parameters) throws SQLException {
    PreparedStatement statement = preparedStatements.get(sql);
    if (statement == null) {
      statement = connection.prepareStatement(sql);
      preparedStatements.put(sql, statement);
    }
    for (int i = 0; i < parameters.length; i++) {
      statement.setObject(i + 1, parameters[i]);
    }
    return statement;
  }

  Connection getConnection() {
    return connection;
  }

  StoreException createDamageException(String damage, @Nullable Throwable cause) {
    return createDamageException(dialect, damage, cause);
  }

  private static StoreException createDamageException(
      Dialect dialect, String damage, @Nullable Throwable cause) {
    return new StoreException.Unusable(
        "the store "
            + dialect.describeLocation()
            + " is damaged: "
            + damage
            + ". It was left untouched; restore it from a backup",
        cause);
  }

  static StoreException translateException(Dialect dialect, String verb, SQLException e) {
    String message = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
    if (e.getCause() instanceof IOException networkFailure) {
      message += " (" + networkFailure.getMessage() + ")";
    }
    String reason = dialect.redactSecrets(message);
    return dialect.isDamage(e)
        ? createDamageException(dialect, reason, null)
        : new StoreException(
            "cannot " + verb + " the store " + dialect.describeLocation() + ": " + reason, null);
  }

  @Override
  public void close() {
    connectionLock.lock();
    try {
      connection.close();
    } catch (SQLException e) {
      // Committed changes are already durable, and no others were acknowledged.
    } finally {
      connectionLock.unlock();
    }
  }
}
