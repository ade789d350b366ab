package dev.pumphouse.coordinator.store.sql;

import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * The steps from format 1 to the latest format. Every store is created in format 1 and goes through
 * the same steps, so a new store and a migrated one have the same schema.
 */
public final class Migrations {
  /** The step at index i converts format i + 1 to format i + 2. A released step never changes. */
  public static final Migrations RELEASED = new Migrations(List.of());

  @FunctionalInterface
  interface Step {
    /** Runs inside the caller's transaction, on either database. */
    void apply(Database database) throws SQLException;

    /** The tables that this step creates, which backups must copy too. */
    default List<String> getAddedTables() {
      return List.of();
    }
  }

  private final List<Step> steps;

  Migrations(List<Step> steps) {
    this.steps = steps;
  }

  int getLatestFormat() {
    return Schema.INITIAL_FORMAT + steps.size();
  }

  /** The tables that a backup copies from a store of {@code format}. */
  List<String> listTables(int format) {
    return Stream.concat(
            Schema.TABLES.stream(),
            steps.stream()
                .limit(format - Schema.INITIAL_FORMAT)
                .flatMap(step -> step.getAddedTables().stream()))
        .toList();
  }

  /** Whether the store has an older format. Throws if it has a newer one. */
  public boolean isPending(Database database) {
    return database.readFormat() < getLatestFormat();
  }

  /**
   * Converts the store to the latest format in one transaction, which commits only if the result
   * can be replayed. After a failure or a crash the store has its old format and content.
   */
  public void migrateStore(Database database, LeaderElection election) {
    if (isPending(database)) {
      election.writeExclusively(
          () -> {
            applySteps(database, getLatestFormat());
            var unused = new JournalReader(database, commit -> {}).replayCommits();
          });
    }
  }

  /** Must be called inside a transaction. */
  void applySteps(Database database, int targetFormat) throws SQLException {
    for (int format = database.readFormat(); format < targetFormat; format++) {
      steps.get(format - Schema.INITIAL_FORMAT).apply(database);
      database.upsertSetting("format", Integer.toString(format + 1));
    }
  }
}
