package dev.pumphouse.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.util.Sha256;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/**
 * Tells a restart on a data directory from a start on a copy of it. The directory's lock proves the
 * previous agent dead only if that agent locked the same file under the same running kernel.
 */
final class DirectoryIdentity {
  private static final Path BOOT_ID_FILE = Path.of("/proc/sys/kernel/random/boot_id");

  private DirectoryIdentity() {}

  /** Returns the value of {@code AgentSpec.directory_identity}: empty if there is no boot id. */
  static String read(Path dataDirectory) throws IOException {
    if (!Files.isReadable(BOOT_ID_FILE)) {
      return "";
    }
    Object fileKey =
        Files.readAttributes(dataDirectory.resolve("agent.lock"), BasicFileAttributes.class)
            .fileKey();
    return Sha256.computeHex((Files.readString(BOOT_ID_FILE) + fileKey).getBytes(UTF_8));
  }
}
