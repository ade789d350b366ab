package dev.pumphouse.coordinator.store.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.coordinator.LeaderTerm;
import dev.pumphouse.coordinator.store.StoreException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqliteJournalTest extends JournalSuite {
  @Override
  Sqlite getStore() {
    return Sqlite.in(directory);
  }

  @Override
  Sqlite getOtherStore() {
    return new Sqlite(directory.resolve("other ?#%.db"));
  }

  private static Path getWalPath(Sqlite store) {
    return Path.of(store.file() + "-wal");
  }

  @Test
  void fileShrinksWhenStateAndCodeAreDeleted() throws Exception {
    try (TestLeader leader = new TestLeader(getStore())) {
      for (int i = 0; i < 20; i++) {
        leader.publishEntry("key" + i, LARGE_VALUE);
      }
      leader.blobStore.addJar(
          "code", Files.writeString(directory.resolve("jar"), LARGE_VALUE.repeat(20)));
      leader.runIdleMaintenance();
      assertThat(Files.size(getStore().file())).isGreaterThan(12_000_000);

      for (int i = 0; i < 20; i++) {
        leader.publishEntry("key" + i, "");
      }
      leader.runIdleMaintenance();
      assertThat(Files.size(getStore().file())).isLessThan(7_000_000);

      leader.blobStore.collectJars(Set.of(), Long.MAX_VALUE);
      assertThat(Files.size(getStore().file()))
          .isLessThan(400_000); // The size of the empty tables.
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE pumphouse_setting SET value = '2' WHERE name = 'format'",
        "UPDATE pumphouse_journal SET checksum = 0"
      })
  void storeRejectedAfterACrashKeepsItsFileAndWalUnmodified(String corruption) throws Exception {
    Sqlite crashed = getOtherStore();
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.executeUpdate(corruption);
      Files.copy(getStore().file(), crashed.file());
      Files.copy(getWalPath(getStore()), getWalPath(crashed));
    }
    byte[] wal = Files.readAllBytes(getWalPath(crashed));

    assertRejectedAndUnmodified(crashed);
    assertThat(getWalPath(crashed)).isNotEmptyFile().hasBinaryContent(wal);
  }

  @ParameterizedTest
  @ValueSource(strings = {"empty", "truncated", "overwritten", "one bit"})
  void corruptFileIsRejectedAndUnmodified(String corruption) throws Exception {
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.publishEntry("large", LARGE_VALUE);
    }
    byte[] bytes = Files.readAllBytes(getStore().file());
    switch (corruption) {
      case "empty" -> bytes = new byte[0];
      case "truncated" -> bytes = Arrays.copyOf(bytes, bytes.length / 2);
      case "overwritten" -> Arrays.fill(bytes, (byte) '?');
      default -> bytes[bytes.length - LARGE_VALUE.length() / 2] ^= 1;
    }
    Files.write(getStore().file(), bytes);

    assertRejectedAndUnmodified(getStore());
  }

  private static void assertRejectedAndUnmodified(Sqlite store) throws IOException {
    byte[] before = Files.readAllBytes(store.file());
    assertThatThrownBy(
            () -> LeaderTerm.begin(store, LeaderTerm.createLimits(Duration.ZERO, 0.1), () -> {}))
        .isInstanceOf(StoreException.Unusable.class)
        .hasMessageContaining("untouched");
    assertThat(store.file()).hasBinaryContent(before);
  }

  @Test
  void walOfADeletedStoreIsNeverAppliedToANewStore() throws Exception {
    new TestLeader(getOtherStore()).close();
    Files.writeString(getWalPath(getStore()), "frames");

    assertThatThrownBy(() -> new TestLeader(getStore()))
        .hasMessageContaining("is the write-ahead log of a missing store");
    assertThatThrownBy(() -> Backup.copyToDirectory(getOtherStore(), directory))
        .hasMessageContaining("is the write-ahead log of a missing store");
  }
}
