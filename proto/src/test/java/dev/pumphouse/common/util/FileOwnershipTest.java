package dev.pumphouse.common.util;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileOwnershipTest {
  @TempDir Path directory;

  @Test
  void onlyMarkedTemporaryDirectoriesAreDeleted() throws IOException {
    List<Path> deleted = new ArrayList<>();
    Path renamed = directory.resolve("kept-for-debugging");
    Files.move(FileOwnership.replaceTemporaryDirectory(directory, "agent", deleted::add), renamed);
    Files.createSymbolicLink(directory.resolve("agent1"), renamed);
    Files.createDirectory(directory.resolve("agent2"));
    Path stale = FileOwnership.replaceTemporaryDirectory(directory, "agent", deleted::add);

    Path current = FileOwnership.replaceTemporaryDirectory(directory, "agent", deleted::add);

    assertThat(deleted).containsExactly(stale);
    assertThat(current).isDirectory().isNotEqualTo(stale);
  }

  @Test
  void unmarkedDirectoryIsNeverClaimed() throws IOException {
    Path userDirectory = Files.createDirectory(directory.resolve("code"));

    Path claimed = FileOwnership.claimDirectory(userDirectory);

    assertThat(claimed).isEqualTo(directory.resolve("pumphouse-code"));
    assertThat(FileOwnership.claimDirectory(userDirectory)).isEqualTo(claimed);
    assertThat(userDirectory).isEmptyDirectory();
  }
}
