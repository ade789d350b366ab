package dev.pumphouse.agent.tuning;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.agent.tuning.ApplicationArchive.Need;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TuningCacheTest {
  @TempDir Path directory;
  private TuningCache cache;

  @BeforeEach
  void createCache() {
    cache = new TuningCache(directory, /* maxBytes= */ 300);
  }

  private Path getEntry(long number) {
    return cache.getEntry(HexFormat.of().toHexDigits(number));
  }

  /** Adds an entry with a jar of 100 bytes. */
  private Path addEntry(long number, Duration age) throws IOException {
    Path entry = getEntry(number);
    cache.ensureEntry(entry);
    Path jars = Files.createDirectory(entry.resolve(ArchivedCode.DIRECTORY_NAME));
    Files.write(jars.resolve("a.jar"), new byte[100]);
    return Files.setLastModifiedTime(entry, FileTime.from(Instant.now().minus(age)));
  }

  @Test
  void leastRecentlyUsedEntryIsEvictedAndAUsersDirectoryIsNot() throws IOException {
    Path usersFile = Files.write(Files.createDirectory(getEntry(9)).resolve("a"), new byte[999]);
    Path renewed = addEntry(1, Duration.ofDays(3));
    Path oldest = addEntry(2, Duration.ofDays(2));
    Path newer = addEntry(3, Duration.ofDays(1));
    TuningCache.renewLease(renewed);

    cache.reserveSpace(getEntry(4), 100);

    assertThat(oldest).doesNotExist();
    assertThat(renewed).exists();
    assertThat(newer).exists();
    assertThat(usersFile).exists();
  }

  @Test
  void leasedEntryIsKeptAndTheNewOneIsRefused() throws IOException {
    Path leased = addEntry(1, Duration.ofMinutes(1));

    assertThatThrownBy(() -> cache.reserveSpace(getEntry(2), 201))
        .hasMessageContaining("entries that are in use");
    assertThat(leased).exists();
  }

  @Test
  void entryCountIsBounded() throws IOException {
    for (int number = 0; number < TuningCache.MAX_ENTRY_COUNT + 3; number++) {
      cache.ensureEntry(getEntry(number));
    }

    assertThat(directory.toFile().list()).hasSize(TuningCache.MAX_ENTRY_COUNT);
  }

  @Test
  void archiveIsUrgentOnlyIfTheRemainingWorkersRepayIt() throws IOException {
    ApplicationArchive archive = new ApplicationArchive(cache, getEntry(1));
    Set<String> classList =
        IntStream.range(0, 1000).mapToObj(index -> "a/C" + index).collect(Collectors.toSet());

    assertThat(archive.recordClasses(Set.of("a/C0"), 1000)).isEqualTo(Need.NONE);
    assertThat(archive.recordClasses(classList, 12)).isEqualTo(Need.EVENTUAL);
    assertThat(archive.recordClasses(classList, 13)).isEqualTo(Need.URGENT);
  }
}
