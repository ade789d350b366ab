package dev.pumphouse.coordinator.store.sql;

import dev.pumphouse.common.util.Threads;
import dev.pumphouse.coordinator.store.StoreException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The right to write to a store. A shared store has one row with the leader's epoch and a heartbeat
 * counter. Every transaction first increments the counter under that epoch, so a replaced leader
 * can commit nothing, and a standby that sees the counter unchanged may take the next epoch. No
 * clocks are compared between hosts. An unshared store is protected by the lock on its data
 * directory instead.
 *
 * <p>The leader's session also holds an advisory lock, which PostgreSQL releases when the
 * connection closes. That lock only shortens a standby's wait after a crash, and fences nothing.
 */
public final class LeaderElection {
  private static final Logger LOG = LoggerFactory.getLogger(LeaderElection.class);

  static final long TAKEOVER_MILLIS = 5000;
  static final long VACANT = -1;
  private static final long HEARTBEAT_MILLIS = 500;
  private static final long POLL_MILLIS = 100;

  /** Exceeds the time for which a leader may act without knowing that its session has ended. */
  private static final long DISCONNECTED_TAKEOVER_MILLIS = 2 * HEARTBEAT_MILLIS;

  /**
   * The keys of an epoch's advisory lock. The table's id separates stores that share a database.
   */
  private static final String LOCK_KEYS = "('pumphouse_leader'::regclass::oid::int, ?)";

  /**
   * @param lockerPid the server process whose open transaction has updated the row, or zero
   * @param lockerActivity changes with each protocol message that this process handles
   */
  private record LeaderRow(long epoch, long heartbeatCount, int lockerPid, String lockerActivity) {
    /** A transaction that has rolled back is no progress, unlike one that has advanced. */
    boolean showsProgressSince(LeaderRow earlier) {
      return epoch != earlier.epoch
          || heartbeatCount != earlier.heartbeatCount
          || (lockerPid != 0 && !equals(earlier));
    }
  }

  private final Database database;
  private final long epoch;
  private volatile long lastHeartbeatAtMillis;

  private LeaderElection(Database database, long epoch) {
    this.database = database;
    this.epoch = epoch;
  }

  /** Waits until this process is the leader. If there is another, runs {@code onStandby} once. */
  public static LeaderElection awaitLeadership(Database database, Runnable onStandby)
      throws InterruptedException {
    if (!database.dialect.isShared()) {
      return new LeaderElection(database, 0);
    }
    LeaderRow row = readLeaderRow(database);
    if (row.heartbeatCount() != VACANT) {
      onStandby.run();
    }
    long progressAtMillis = Threads.getMonotonicMillis();
    int reportedPid = 0;
    while (true) {
      long stalledMillis = Threads.getMonotonicMillis() - progressAtMillis;
      if (row.lockerPid() == 0) {
        if (hasLeaderFailed(database, row, stalledMillis) && tryTakeOver(database, row)) {
          lockEpoch(database, row.epoch() + 1);
          return new LeaderElection(database, row.epoch() + 1);
        }
      } else if (stalledMillis >= TAKEOVER_MILLIS) {
        terminateStalledLocker(database, row);
        if (stalledMillis >= 2 * TAKEOVER_MILLIS && row.lockerPid() != reportedPid) {
          reportedPid = row.lockerPid();
          LOG.warn(
              "Cannot take over while PostgreSQL process {} locks pumphouse_leader", reportedPid);
        }
      }
      Thread.sleep(POLL_MILLIS);
      LeaderRow earlier = row;
      row = readLeaderRow(database);
      if (row.showsProgressSince(earlier)) {
        progressAtMillis = Threads.getMonotonicMillis();
      }
    }
  }

  private static boolean hasLeaderFailed(Database database, LeaderRow row, long stalledMillis) {
    return row.heartbeatCount() == VACANT
        || stalledMillis >= TAKEOVER_MILLIS
        || (stalledMillis >= DISCONNECTED_TAKEOVER_MILLIS && !isEpochLocked(database, row.epoch()));
  }

  private static void lockEpoch(Database database, long epoch) {
    var unused =
        database.read(
            () ->
                database.queryRows(
                    "SELECT pg_advisory_lock" + LOCK_KEYS, row -> true, (int) epoch));
  }

  /** Whether the session of the leader of {@code epoch} is open. */
  static boolean isEpochLocked(Database database, long epoch) {
    return database
        .read(
            () ->
                database.queryRows(
                    "SELECT NOT pg_try_advisory_xact_lock_shared" + LOCK_KEYS,
                    row -> row.getBoolean(1),
                    (int) epoch))
        .get(0);
  }

  /** The xmax of a row is the id of the transaction that is updating it. */
  private static LeaderRow readLeaderRow(Database database) {
    return database
        .read(
            () ->
                database.queryRows(
                    """
                    SELECT epoch, beat, coalesce(pid, 0), coalesce(state_change::text, '')
                    FROM pumphouse_leader AS leader
                    LEFT JOIN pg_stat_activity ON backend_xid = leader.xmax
                    """,
                    row ->
                        new LeaderRow(
                            row.getLong(1), row.getLong(2), row.getInt(3), row.getString(4))))
        .get(0);
  }

  /** Fails, and does not wait, if {@code row} has changed or has been locked since it was read. */
  private static boolean tryTakeOver(Database database, LeaderRow row) {
    return database.read(
            () ->
                database.executeUpdate(
                    """
                    UPDATE pumphouse_leader SET epoch = epoch + 1, beat = 0
                    WHERE epoch = ? AND beat = ?
                      AND EXISTS (SELECT 1 FROM pumphouse_leader FOR UPDATE SKIP LOCKED)
                    """,
                    row.epoch(),
                    row.heartbeatCount()))
        == 1;
  }

  /**
   * Ends the transaction that locks {@code row} if it is waiting for its client in the middle of a
   * statement. No timeout of PostgreSQL covers that state. A database user may terminate only its
   * own processes.
   */
  private static void terminateStalledLocker(Database database, LeaderRow row) {
    var unused =
        database.read(
            () ->
                database.queryRows(
                    """
                    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                    WHERE pid = ? AND state_change::text = ? AND usename = current_user
                      AND state = 'active' AND wait_event_type = 'Client'
                    """,
                    result -> result.getBoolean(1),
                    row.lockerPid(),
                    row.lockerActivity()));
  }

  /** Runs the statements as one transaction, if this process is still the leader. */
  void write(Database.Statements statements) {
    long startMillis = Threads.getMonotonicMillis();
    database.write(withFence(statements));
    lastHeartbeatAtMillis = startMillis;
  }

  /** As {@link #write}, for a transaction of any duration: no standby takes over while it runs. */
  void writeExclusively(Database.Statements statements) {
    database.writeExclusively(withFence(statements));
  }

  private Database.Statements withFence(Database.Statements statements) {
    return () -> {
      if (database.dialect.isShared()
          && database.executeUpdate(
                  "UPDATE pumphouse_leader SET beat = beat + 1 WHERE epoch = ?", epoch)
              != 1) {
        throw new StoreException("another coordinator has taken over the store", null);
      }
      statements.run();
    };
  }

  /** Returns once it is certain that no standby can take over in the next half second. */
  public void confirmLeadership() {
    if (database.dialect.isShared()
        && (lastHeartbeatAtMillis == 0
            || Threads.getMonotonicMillis() - lastHeartbeatAtMillis >= HEARTBEAT_MILLIS)) {
      write(() -> {});
    }
  }

  /** Lets a standby take over at once. */
  public void releaseLeadership() {
    if (database.dialect.isShared()) {
      database.write(
          () ->
              database.executeUpdate(
                  "UPDATE pumphouse_leader SET epoch = epoch + 1, beat = ? WHERE epoch = ?",
                  VACANT,
                  epoch));
    }
  }
}
