package dev.pumphouse.coordinator.store.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.pumphouse.coordinator.core.model.TransactionResult;
import dev.pumphouse.coordinator.store.StoreException;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.Commit;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The journal, blob and backup tests that every database must pass. */
abstract class JournalSuite {
  static final String LARGE_VALUE = "x".repeat(300_000);

  @TempDir Path directory;

  abstract Dialect getStore();

  /** An empty store of the same kind. */
  abstract Dialect getOtherStore();

  private static Map<String, String> readBlackboard(Dialect store) throws InterruptedException {
    try (TestLeader next = new TestLeader(store)) {
      return next.readBlackboard();
    }
  }

  @Test
  void nextLeaderReplaysEveryCommitInOrder() throws Exception {
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.publishEntry("a", "first");
      leader.publishEntry("b", "deleted");
      leader.publishEntry("a", "second");
      leader.publishEntry("b", "");
    }
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.publishEntry("c", "later");
    }

    assertThat(readBlackboard(getStore())).isEqualTo(Map.of("a", "second", "c", "later"));
  }

  @Test
  void commitsAndSnapshotsOfAnySizeAreReadBackIntact() throws Exception {
    String maxRowBytesQuery = "SELECT max(length(body)) FROM pumphouse_journal";
    Map<String, String> values = new HashMap<>();
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.publishEntry("a", "x".repeat(3_000_000));
      int overhead = (int) leader.queryLong(maxRowBytesQuery) - 3_000_000;
      values.put("a", "y".repeat(CommitChunker.MAX_CHUNK_BYTES - overhead));
      values.put("b", "0123456".repeat(CommitChunker.MAX_CHUNK_BYTES / 3));
      values.forEach(leader::publishEntry);

      assertThat(leader.queryLong(maxRowBytesQuery)).isEqualTo(CommitChunker.MAX_CHUNK_BYTES);
      assertThat(leader.queryLong("SELECT min(length(body)) FROM pumphouse_journal")).isZero();
    }
    try (TestLeader leader = new TestLeader(getStore())) {
      assertThat(leader.readBlackboard().equals(values)).as("intact, from the journal").isTrue();
      leader.runIdleMaintenance();
      assertThat(leader.queryLong("SELECT count(*) FROM pumphouse_snapshot")).isGreaterThan(3);
    }

    assertThat(readBlackboard(getStore()).equals(values)).as("intact, from the snapshot").isTrue();
  }

  @Test
  void commitWithoutItsLastChunkIsRejected() throws Exception {
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.publishEntry("a", "x".repeat(CommitChunker.MAX_CHUNK_BYTES));
      leader.executeUpdate(
          "DELETE FROM pumphouse_journal WHERE sequence = (SELECT max(sequence) FROM"
              + " pumphouse_journal)");
    }

    assertThatThrownBy(() -> readBlackboard(getStore()))
        .hasMessageContaining("is damaged: the end of commit");
  }

  @Test
  void transactionWithoutChangesAddsNoRow() throws Exception {
    try (TestLeader leader = new TestLeader(getStore())) {
      long before = leader.queryLong("SELECT count(*) FROM pumphouse_journal");
      leader.sendHeartbeat();
      assertThat(leader.queryLong("SELECT count(*) FROM pumphouse_journal")).isEqualTo(before);
    }
  }

  @Test
  void commitsContinueWhileASnapshotIsPending() throws Exception {
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.publishEntry("large", LARGE_VALUE);
      leader.publishEntry("a", "before");
      Runnable snapshot = leader.planCompaction(true).orElseThrow();
      leader.publishEntry("a", "meanwhile");
      snapshot.run();
      leader.publishEntry("b", "after");

      assertThat(leader.queryLong("SELECT count(*) FROM pumphouse_journal")).isEqualTo(2);
    }

    assertThat(readBlackboard(getStore()))
        .isEqualTo(Map.of("large", LARGE_VALUE, "a", "meanwhile", "b", "after"));
  }

  @Test
  void incompleteSnapshotIsIgnoredAndThenDeleted() throws Exception {
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.publishEntry("large", LARGE_VALUE);
      long lastSequence = leader.queryLong("SELECT max(sequence) FROM pumphouse_journal");
      leader.executeUpdate(
          "INSERT INTO pumphouse_snapshot VALUES (?, 7, 0, ?)", lastSequence, new byte[] {1});
    }
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.runIdleMaintenance();
      assertThat(leader.queryLong("SELECT count(*) FROM pumphouse_snapshot WHERE part = 7"))
          .isZero();
    }

    assertThat(readBlackboard(getStore())).isEqualTo(Map.of("large", LARGE_VALUE));
  }

  @Test
  void storeSizeDependsOnTheLiveStateAndNotTheHistory() throws Exception {
    String storedBytesQuery =
        "SELECT (SELECT coalesce(sum(length(body)), 0) FROM pumphouse_journal) + (SELECT"
            + " coalesce(sum(length(body)), 0) FROM pumphouse_snapshot)";
    try (TestLeader leader = new TestLeader(getStore())) {
      for (int i = 0; i < 130; i++) {
        leader.publishEntry("large", i + LARGE_VALUE);
        leader.planCompaction(/* idle= */ false).ifPresent(Runnable::run);
      }
      assertThat(leader.queryLong(storedBytesQuery))
          .as("after 39 MB of commits with no idle period")
          .isLessThan(10_000_000);

      leader.publishEntry("large", "");
      leader.runIdleMaintenance();
      assertThat(leader.queryLong(storedBytesQuery)).isLessThan(1000);
    }
  }

  @Test
  void spilledResultsAreStoredAndDeletedWithTheirCommits() throws Exception {
    ByteString value = ByteString.copyFromUtf8(LARGE_VALUE.repeat(4));
    Commit commit =
        Commit.newBuilder().addChanges(Change.newBuilder().setSession(1).setMaxWorkers(1)).build();
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.journal.commit(
          new TransactionResult(commit, Map.of("result/1-1", value), List.of(), List.of()));
      leader.blobStore.collectJars(Set.of(), Long.MAX_VALUE);
      assertThat(
              leader
                  .blobStore
                  .readPart("result/1-1", 0)
                  .concat(leader.blobStore.readPart("result/1-1", 1)))
          .isEqualTo(value);

      leader.journal.commit(
          new TransactionResult(commit, Map.of(), List.of("result/1-1"), List.of()));
      assertThat(leader.queryLong("SELECT count(*) FROM pumphouse_blob")).isZero();
    }
  }

  @Test
  void codeIsCollectedOnceItIsNeitherInUseNorRecent() throws Exception {
    Path jar = Files.writeString(directory.resolve("jar"), LARGE_VALUE.repeat(4));
    List<String> names = List.of("used", "recent", "unused", "half stored");
    try (TestLeader leader = new TestLeader(getStore())) {
      for (String name : names) {
        leader.blobStore.addJar(name, jar);
      }
      leader.executeUpdate("UPDATE pumphouse_jar SET touched_at = 1 WHERE name <> 'recent'");
      leader.executeUpdate("DELETE FROM pumphouse_jar WHERE name = 'half stored'");

      leader.blobStore.collectJars(Set.of("used"), 2);

      assertThat(leader.blobStore.touchJars(names)).containsExactlyInAnyOrder("used", "recent");
      assertThat(leader.queryLong("SELECT count(*) FROM pumphouse_blob")).isEqualTo(4);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          UPDATE pumphouse_setting SET value = '2' WHERE name = 'format' | has format 2, from a newer Pumphouse
          DELETE FROM pumphouse_setting WHERE name = 'format'            | is damaged: its format setting is missing
          UPDATE pumphouse_journal SET checksum = 0 WHERE sequence = 4   | is damaged: commit 4 fails its checksum
          DELETE FROM pumphouse_journal WHERE sequence = 3               | is damaged: commit 3 is missing
          UPDATE pumphouse_snapshot SET checksum = 0                     | is damaged: part 0 of the snapshot fails
          DELETE FROM pumphouse_snapshot                                 | is damaged: part 0 of the snapshot is missing
          DROP TABLE pumphouse_journal                                   | is damaged
          """)
  void newerOrDamagedStoreIsRejected(String corruptingStatement, String expectedReason)
      throws Exception {
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.publishEntry("large", LARGE_VALUE);
      leader.runIdleMaintenance();
      leader.publishEntry("a", "third");
      leader.publishEntry("a", "fourth");
      leader.executeUpdate(corruptingStatement);
    }

    assertThatThrownBy(() -> new TestLeader(getStore()))
        .isInstanceOf(StoreException.Unusable.class)
        .hasMessageContaining(expectedReason);
  }

  @Test
  void backupDuringCommitsAndSnapshotsIsConsistent() throws Exception {
    Path backup = directory.resolve("backup");
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.blobStore.addJar("code", Files.writeString(directory.resolve("jar"), "classes"));
      leader.database.writeSetting(Database.ADDRESSES_PREFIX + "original:7400", "1");
      leader.publishEntry("0", "set");
      CompletableFuture<Void> copying =
          CompletableFuture.runAsync(
              () -> {
                try {
                  Backup.copyToDirectory(getStore(), backup);
                } catch (IOException e) {
                  throw new UncheckedIOException(e);
                }
              });
      for (int i = 1; !copying.isDone(); i++) {
        leader.publishEntry(Integer.toString(i), "set");
        leader.publishEntry("large", i + LARGE_VALUE);
        leader.runIdleMaintenance();
      }
      copying.join();
    }

    Backup.copyStore(Sqlite.in(backup), getOtherStore());

    try (TestLeader restored = new TestLeader(getOtherStore())) {
      Set<String> numbers = new HashSet<>(restored.readBlackboard().keySet());
      numbers.remove("large");
      assertThat(numbers)
          .isNotEmpty()
          .allMatch(number -> Integer.parseInt(number) < numbers.size());
      assertThat(restored.blobStore.readPart("code", 0).toStringUtf8()).isEqualTo("classes");
      assertThat(restored.database.readSettings().keySet())
          .noneMatch(name -> name.startsWith(Database.ADDRESSES_PREFIX));
    }
  }

  @Test
  void restoreNeverOverwritesANonEmptyStore() throws Exception {
    new TestLeader(getStore()).close();
    try (TestLeader other = new TestLeader(getOtherStore())) {
      other.publishEntry("a", "existing");
    }

    assertThatThrownBy(() -> Backup.copyStore(getStore(), getOtherStore()))
        .hasMessageContaining("is in use already");
    assertThat(readBlackboard(getOtherStore())).isEqualTo(Map.of("a", "existing"));
  }

  @Test
  void backupOfAMissingStoreFailsAndCreatesNothing() throws Exception {
    assertThatThrownBy(() -> Backup.copyToDirectory(getStore(), directory.resolve("backup")))
        .hasMessage("there is no store at " + getStore().describeLocation());
    assertThat(getStore().exists()).isFalse();
    assertThat(directory.resolve("backup")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({
    "DELETE FROM pumphouse_journal WHERE sequence = 1, commit 1 is missing",
    "DELETE FROM pumphouse_blob WHERE part = 0, a part of blob code is missing",
    "UPDATE pumphouse_blob SET checksum = 0, a row of pumphouse_blob fails its checksum"
  })
  void damagedStoreIsNotCopied(String statement, String expectedReason) throws Exception {
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.publishEntry("a", "first");
      leader.blobStore.addJar(
          "code", Files.writeString(directory.resolve("jar"), LARGE_VALUE.repeat(4)));
      leader.executeUpdate(statement);
    }
    String expectedMessage = getStore().describeLocation() + " is damaged: " + expectedReason;

    assertThatThrownBy(() -> Backup.copyToDirectory(getStore(), directory.resolve("backup")))
        .hasMessageContaining(expectedMessage);
    assertThatThrownBy(() -> Backup.copyStore(getStore(), getOtherStore()))
        .hasMessageContaining(expectedMessage);

    assertThat(directory.resolve("backup")).doesNotExist();
    assertThat(readBlackboard(getOtherStore())).isEmpty();
  }
}
