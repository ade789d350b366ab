package dev.pumphouse.agent.host;

import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.FileOwnership;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An agent's directories, which it creates again if an operator or a cleaner deletes them. */
public final class AgentDirectories {
  final Path data;
  final Path work;
  final Path scratch;
  final Path code;
  final Path cache;

  /** The directory that is deleted when the agent ends. */
  final Path cleanup;

  /** The directories that have no marker file, parents first. */
  private final List<Path> unmarkedDirectories;

  /** Set for a temporary directory, whose name any user can take once it has been deleted. */
  private final @Nullable UserPrincipal requiredOwner;

  /** If {@code temporary}, all of {@code dataDirectory} is deleted when the agent ends. */
  public AgentDirectories(Path dataDirectory, boolean temporary, Path cacheDirectory)
      throws IOException {
    data = dataDirectory.toAbsolutePath();
    Path workParent = FileOwnership.shareDirectory(data.resolve("work"));
    // A new name, since the previous agent's reaper may be about to delete the previous directory.
    work =
        FileOwnership.replaceTemporaryDirectory(workParent, "agent", HostServices::tryDeleteTree);
    scratch = Files.createDirectory(work.resolve("scratch"));
    code = FileOwnership.claimDirectory(data.resolve("code"));
    cache = FileOwnership.shareDirectory(cacheDirectory).toAbsolutePath();
    cleanup = temporary ? data : work;
    requiredOwner = temporary ? Files.getOwner(data, LinkOption.NOFOLLOW_LINKS) : null;
    Path systemTemporary = Path.of(System.getProperty("java.io.tmpdir"));
    unmarkedDirectories =
        Stream.of(systemTemporary, data, workParent, cache).filter(Files::isDirectory).toList();
  }

  /** Creates the directories that are missing, and returns whether there were any. */
  boolean restoreMissing() throws IOException {
    boolean restored = false;
    for (Path directory : unmarkedDirectories) {
      if (!Files.isDirectory(directory)) {
        FileOperations.createPrivateDirectory(directory);
        restored = true;
      }
    }
    if (requiredOwner != null
        && !requiredOwner.equals(Files.getOwner(data, LinkOption.NOFOLLOW_LINKS))) {
      throw new IOException(data + " was deleted, and another user has created it again");
    }
    for (Path directory : List.of(work, code)) {
      restored |= FileOwnership.restoreDirectory(directory);
    }
    return restored;
  }
}
