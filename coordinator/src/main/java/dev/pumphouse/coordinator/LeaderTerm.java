package dev.pumphouse.coordinator;

import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.loop.EventLoop;
import dev.pumphouse.coordinator.store.StoreException;
import dev.pumphouse.coordinator.store.sql.Database;
import dev.pumphouse.coordinator.store.sql.Dialect;
import dev.pumphouse.coordinator.store.sql.JournalReader;
import dev.pumphouse.coordinator.store.sql.LeaderElection;
import dev.pumphouse.coordinator.store.sql.Migrations;
import dev.pumphouse.coordinator.store.sql.SqlBlobStore;
import dev.pumphouse.coordinator.store.sql.SqlJournal;
import dev.pumphouse.proto.Counts;
import java.io.Closeable;
import java.time.Duration;
import java.util.function.LongConsumer;

/** One term as the leader of a store: from acquiring leadership until the event loop stops. */
public final class LeaderTerm implements Closeable {
  private final LeaderElection election;
  private final Database database;
  private final CoordinatorCore core;
  private final Counts recoveredCounts;
  private final EventLoop loop;

  /** Returns the limits of a coordinator that may use {@code heapFraction} of this JVM's heap. */
  public static CoordinatorLimits createLimits(Duration lease, double heapFraction) {
    return new CoordinatorLimits(
        lease.toMillis(), (long) (Runtime.getRuntime().maxMemory() * heapFraction));
  }

  /** Waits for leadership, recovers the stored state, and starts the event loop. */
  public static LeaderTerm begin(Dialect dialect, CoordinatorLimits limits, Runnable onStandby)
      throws InterruptedException {
    return new LeaderTerm(dialect, Migrations.RELEASED, limits, onStandby);
  }

  /** A store of an older format is migrated before it is recovered. */
  public LeaderTerm(
      Dialect dialect, Migrations migrations, CoordinatorLimits limits, Runnable onStandby)
      throws InterruptedException {
    core = new CoordinatorCore(limits);
    JournalReader.Position position = null;
    if (!dialect.isShared()) {
      // A writable connection would modify even a damaged file, by checkpointing its WAL.
      try (Database reader = Database.open(dialect, /* readOnly= */ true, migrations)) {
        position =
            migrations.isPending(reader)
                ? null
                : new JournalReader(reader, core::restoreCommit).replayCommits();
      }
    }
    database = Database.open(dialect, /* readOnly= */ false, migrations);
    try {
      election = LeaderElection.awaitLeadership(database, onStandby);
      // This reads the format again, since another leader may have migrated the store meanwhile.
      migrations.migrateStore(database, election);
      if (position == null) {
        position =
            new JournalReader(
                    database,
                    commit -> {
                      this.core.restoreCommit(commit);
                      this.election.confirmLeadership();
                    })
                .replayCommits();
      }
      recoveredCounts = core.getOutcomeCounts();
      loop =
          new EventLoop(
              core,
              new SqlJournal(database, election, position),
              new SqlBlobStore(database, election));

    } catch (RuntimeException | InterruptedException e) {
      database.close();
      throw e;
    }
  }

  /** Reports each commit to {@code outcomes}, and its duration in nanoseconds to {@code timer}. */
  void reportCommits(OutcomeCounter outcomes, LongConsumer timer) {
    outcomes.beginTerm(recoveredCounts);
    loop.setCommitTimer(
        nanos -> {
          outcomes.recordCommit(core.getOutcomeCounts());
          timer.accept(nanos);
        });
  }

  public EventLoop getEventLoop() {
    return loop;
  }

  @Override
  public void close() {
    loop.close();
    try (database) {
      if (!loop.getTermination().isCompletedExceptionally()) {
        election.releaseLeadership();
      }
    } catch (StoreException e) {
      // A standby then takes over a few seconds later, as it would after a crash.
    }
  }
}
