package dev.pumphouse.coordinator.store.sql;

import com.google.common.net.InetAddresses;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.postgresql.Driver;
import org.postgresql.PGProperty;

/** A PostgreSQL database, which a leader and its standbys share. */
public final class Postgres implements Dialect {
  private static final String HOST_REGEX = "([\\w\\p{L}\\p{M}.-]+|\\[[\\w:.%]+])(:\\d+)?";

  /** Admits no password before the "?", so that part of the URL is safe to display. */
  private static final Pattern URL_PATTERN =
      Pattern.compile(
          "jdbc:postgresql://" + HOST_REGEX + "(," + HOST_REGEX + ")*/[^?&;@=/]*(\\?.*)?");

  private static final long SCHEMA_LOCK_KEY = 0x70756d70686f7573L;

  /** The driver's log records quote the URL, with its password. The field prevents collection. */
  private static final Logger DRIVER_LOG = Logger.getLogger("org.postgresql");

  /** The SQL states of a server that has no TLS, and of a failed handshake or certificate check. */
  private static final Set<String> TLS_FAILURE_STATES = Set.of("08004", "08006");

  private static final String TLS_ADVICE =
      " A host that is not loopback needs TLS with a verified certificate (sslmode=verify-full):"
          + " add sslrootcert=CA_FILE to the URL or, to accept an unverified connection, another"
          + " sslmode";

  static {
    DRIVER_LOG.setLevel(Level.OFF);
  }

  private final String url;
  private final boolean defaultsToVerifiedTls;

  public Postgres(String url) {
    // Use the driver's parser, because options and service files can replace the hosts.
    Properties options = URL_PATTERN.matcher(url).matches() ? Driver.parseURL(url, null) : null;
    if (options == null) {
      throw new IllegalArgumentException(
          "the store must be a URL of the form"
              + " jdbc:postgresql://HOST:PORT/DATABASE?user=NAME&password=SECRET");
    }
    this.url = url;
    defaultsToVerifiedTls =
        !PGProperty.SSL_MODE.isPresent(options)
            && !PGProperty.SSL.isPresent(options)
            && !Stream.of(options.getProperty(PGProperty.PG_HOST.getName(), "").split(",", -1))
                .allMatch(Postgres::isLoopback);
  }

  /** Resolves no name: whoever could intercept the connection could also answer for DNS. */
  private static boolean isLoopback(String host) {
    return host.equalsIgnoreCase("localhost")
        || (InetAddresses.isUriInetAddress(host)
            && InetAddresses.forUriString(host).isLoopbackAddress());
  }

  /** Whether connections get sslmode=verify-full although the URL does not ask for it. */
  boolean defaultsToVerifiedTls() {
    return defaultsToVerifiedTls;
  }

  private Connection openConnection(boolean readOnly) throws SQLException {
    // The URL can override these defaults. The timeouts turn a hung database into an error.
    Properties options = new Properties();
    options.setProperty("ApplicationName", "pumphouse");
    options.setProperty("connectTimeout", "5");
    options.setProperty("socketTimeout", "10");
    // Of several hosts, use the one that accepts writes. A backup can also be read from a replica.
    options.setProperty("targetServerType", readOnly ? "preferPrimary" : "primary");
    // The driver would skip a promoted host for 10 s, as a replica that it has seen before.
    options.setProperty("hostRecheckSeconds", "0");
    if (defaultsToVerifiedTls) {
      options.setProperty(
          "sslmode", "verify-full"); // The cluster's private key is sent to the server.
    }
    try {
      return DriverManager.getConnection(url, options);
    } catch (SQLException e) {
      if (defaultsToVerifiedTls && TLS_FAILURE_STATES.contains(String.valueOf(e.getSQLState()))) {
        String reason = String.valueOf(e.getMessage()).replaceFirst("(?s)\\.?(\\R.*)?$", ".");
        throw new SQLException(reason + TLS_ADVICE, e.getSQLState(), e);
      }
      throw e;
    }
  }

  @Override
  public Connection connect(boolean readOnly) throws SQLException {
    Connection connection = openConnection(readOnly);
    try (Statement sql = connection.createStatement()) {
      sql.execute(
          "SELECT set_config('synchronous_commit', 'on', false) WHERE"
              + " current_setting('synchronous_commit') = 'off'");
      if (!readOnly) {
        // A leader that freezes inside a transaction must not keep a lock on the row that a standby
        // needs.
        sql.execute("SET idle_in_transaction_session_timeout = " + LeaderElection.TAKEOVER_MILLIS);
      }
      // Checked first without the lock, which a connection that goes silent would keep.
      if (!hasTables(sql)) {
        createTablesIfAbsent(connection, sql);
      }
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  private static void createTablesIfAbsent(Connection connection, Statement sql)
      throws SQLException {
    connection.setAutoCommit(false);
    sql.execute("SELECT pg_advisory_xact_lock(" + SCHEMA_LOCK_KEY + ")");
    if (!hasTables(sql)) {
      Schema.createTables(connection, "BIGINT", "BYTEA");
      for (String table : List.of("pumphouse_journal", "pumphouse_snapshot", "pumphouse_blob")) {
        // Compressing short-lived rows would cost more than writing them.
        sql.execute("ALTER TABLE " + table + " ALTER body SET STORAGE EXTERNAL");
      }
      sql.execute("CREATE TABLE pumphouse_leader (epoch BIGINT NOT NULL, beat BIGINT NOT NULL)");
      sql.execute("INSERT INTO pumphouse_leader VALUES (0, " + LeaderElection.VACANT + ")");
    }
    connection.setAutoCommit(true);
  }

  private static boolean hasTables(Statement sql) throws SQLException {
    try (ResultSet found =
        sql.executeQuery("SELECT to_regclass('pumphouse_setting') IS NOT NULL")) {
      return found.next() && found.getBoolean(1);
    }
  }

  @Override
  public boolean exists() throws SQLException {
    try (Connection connection = openConnection(/* readOnly= */ true);
        Statement sql = connection.createStatement()) {
      return hasTables(sql);
    }
  }

  @Override
  public String getBeginStatement() {
    return "BEGIN";
  }

  @Override
  public boolean isShared() {
    return true;
  }

  /** Does nothing: PostgreSQL's autovacuum reclaims the space. */
  @Override
  public boolean reclaimSpace(Connection connection) {
    return false;
  }

  @Override
  public boolean isDamage(SQLException e) {
    // Undefined table or column; data or index corrupted.
    return Set.of("42P01", "42703", "XX001", "XX002").contains(String.valueOf(e.getSQLState()));
  }

  @Override
  public String describeLocation() {
    return url.replaceFirst("\\?.*", "");
  }

  /** The driver quotes the URL, including the password, in some of its errors. */
  @Override
  public String redactSecrets(String message) {
    // With a wrong separator, the password is part of another option, which the server may quote.
    return message.replace(url, describeLocation()).replaceAll("(?i)password=.*", "password=...");
  }
}
