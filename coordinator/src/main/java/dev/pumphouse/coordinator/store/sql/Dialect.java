package dev.pumphouse.coordinator.store.sql;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;

/** The operations that differ between SQLite and PostgreSQL. Tables and queries are common. */
public sealed interface Dialect permits Sqlite, Postgres {
  /** Opens a connection, creating the store if there is none. */
  Connection connect(boolean readOnly) throws SQLException, IOException;

  boolean exists() throws SQLException;

  /** Returns the statement that begins a write transaction. */
  String getBeginStatement();

  /** Whether several coordinators may share the store. */
  boolean isShared();

  /** Returns some free space to the file system. The result is true if more remains. */
  boolean reclaimSpace(Connection connection) throws SQLException;

  /** Whether {@code e} means that the store is corrupt, as opposed to unreachable or full. */
  boolean isDamage(SQLException e);

  /** Returns the path or URL of the store, without a password, for use in messages. */
  String describeLocation();

  /** Returns a message of the JDBC driver without any password that it quotes. */
  default String redactSecrets(String message) {
    return message;
  }
}
