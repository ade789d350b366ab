package dev.pumphouse.coordinator.store.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pumphouse.coordinator.LeaderTerm;
import dev.pumphouse.proto.Change;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Migrates a store of format 1 to format 3 with test steps, on every database. */
abstract class MigrationSuite {
  /** Larger than SQLite's page cache, so that uncommitted pages reach the disk. */
  private static final String VALUE = "x".repeat(4 << 20);

  private static final Migrations.Step ARCHIVE_JOURNAL =
      new Migrations.Step() {
        @Override
        public void apply(Database database) throws SQLException {
          database.executeUpdate(
              "CREATE TABLE pumphouse_archive AS SELECT * FROM pumphouse_journal");
          database.executeUpdate("DELETE FROM pumphouse_journal");
        }

        @Override
        public List<String> getAddedTables() {
          return List.of("pumphouse_archive");
        }
      };
  private static final Migrations.Step RESTORE_JOURNAL =
      database ->
          database.executeUpdate("INSERT INTO pumphouse_journal SELECT * FROM pumphouse_archive");
  private static final Migrations MIGRATIONS =
      new Migrations(List.of(ARCHIVE_JOURNAL, RESTORE_JOURNAL));

  @TempDir Path directory;

  /** A file name or a JDBC URL. */
  abstract String getLocation();

  private static Dialect toDialect(String location) {
    return location.startsWith("jdbc:") ? new Postgres(location) : new Sqlite(Path.of(location));
  }

  private static LeaderTerm beginTerm(Dialect store, Migrations migrations)
      throws InterruptedException {
    return new LeaderTerm(
        store, migrations, LeaderTerm.createLimits(Duration.ofSeconds(30), 0.1), () -> {});
  }

  private Dialect createStore() throws InterruptedException {
    Dialect store = toDialect(getLocation());
    try (TestLeader leader = new TestLeader(store)) {
      leader.publishEntry("key", VALUE);
    }
    return store;
  }

  private static void assertContent(Dialect store, int expectedFormat) {
    try (Database database = Database.open(store, /* readOnly= */ true, MIGRATIONS)) {
      List<Change> changes = new ArrayList<>();
      var unused =
          new JournalReader(database, commit -> changes.addAll(commit.getChangesList()))
              .replayCommits();
      assertThat(database.readFormat()).isEqualTo(expectedFormat);
      assertThat(
              changes.stream()
                  .filter(change -> change.getPublished().getValue().toStringUtf8().equals(VALUE))
                  .count())
          .isOne();
    }
  }

  @Test
  void migratedStoreKeepsItsContentAndIsRejectedByTheOlderRelease() throws Exception {
    Dialect store = createStore();

    beginTerm(store, MIGRATIONS).close();
    beginTerm(store, MIGRATIONS).close();

    assertContent(store, 3);
    assertThatThrownBy(() -> beginTerm(store, Migrations.RELEASED))
        .hasMessageContaining("has format 3, from a newer Pumphouse");
  }

  @Test
  void migrationWhoseResultCannotBeReplayedIsRolledBack() throws Exception {
    Dialect store = createStore();
    Migrations.Step corrupt =
        database -> database.executeUpdate("UPDATE pumphouse_journal SET checksum = 0");

    assertThatThrownBy(
            () ->
                beginTerm(
                    store, new Migrations(List.of(ARCHIVE_JOURNAL, RESTORE_JOURNAL, corrupt))))
        .hasMessageContaining("fails its checksum");

    assertContent(store, 1);
  }

  @Test
  void backupKeepsTheFormatAndTheAddedTables() throws Exception {
    Dialect store = createStore();
    Sqlite before = new Sqlite(directory.resolve("before.db"));
    Sqlite after = new Sqlite(directory.resolve("after.db"));

    Backup.copyStore(store, before, MIGRATIONS);
    beginTerm(store, MIGRATIONS).close();
    Backup.copyStore(store, after, MIGRATIONS);

    assertContent(before, 1);
    assertContent(after, 3);
    try (Database copy = Database.openExisting(after, MIGRATIONS)) {
      assertThat(copy.read(() -> copy.queryRows("SELECT 1 FROM pumphouse_archive", row -> true)))
          .isNotEmpty();
    }
  }

  @Test
  void killDuringAMigrationLosesNothing() throws Exception {
    Dialect store = createStore();
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + directory,
                "-cp",
                System.getProperty("java.class.path"),
                BlockedMigration.class.getName())
            .redirectError(directory.resolve("stderr").toFile());
    builder.environment().put("STORE", getLocation());
    Process process = builder.start();
    try {
      assertThat(process.inputReader(UTF_8).readLine()).isEqualTo("journal deleted");
    } finally {
      process.destroyForcibly().waitFor();
    }

    assertContent(store, 1);
    beginTerm(store, MIGRATIONS).close();
    assertContent(store, 3);
  }

  /** Blocks between the two steps, when the journal is empty. */
  static final class BlockedMigration {
    private BlockedMigration() {}

    public static void main(String[] arguments) throws InterruptedException {
      Migrations.Step block =
          database -> {
            System.out.println("journal deleted");
            Uninterruptibles.sleepUninterruptibly(Duration.ofMinutes(1));
          };
      beginTerm(toDialect(System.getenv("STORE")), new Migrations(List.of(ARCHIVE_JOURNAL, block)))
          .close();
    }
  }
}
