package dev.pumphouse.agent;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.pumphouse.agent.process.ProcessTrees;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.FileOwnership;
import dev.pumphouse.worker.attempt.AttemptStartFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What an agent learns from the previous agent on its data directory, and leaves for the next: its
 * id, and which attempts it has started. The caller must hold the directory's lock.
 */
final class AgentSuccession {
  private static final String ID_FILE = "agent.id";
  private static final String ID_REGEX = "[0-9a-f]{16}";

  final String agentId = HexFormat.of().toHexDigits(new SecureRandom().nextLong());

  /** Empty if there is no previous agent. */
  final String predecessorId;

  private final Path dataDirectory;

  /** The header of an {@link AttemptStartFile}, which ties it to this directory and this boot. */
  private final byte[] header;

  /** {@code directoryIdentity} is empty if a reboot cannot be detected. */
  AgentSuccession(Path dataDirectory, String directoryIdentity) throws IOException {
    this.dataDirectory = dataDirectory.toAbsolutePath();
    header = directoryIdentity.getBytes(US_ASCII);
    Path idFile = dataDirectory.resolve(ID_FILE);
    FileOwnership.checkOverwritable(idFile, ID_REGEX);
    String content = Files.exists(idFile) ? Files.readString(idFile) : "";
    predecessorId = content.matches(ID_REGEX) ? content : "";
  }

  private Path getStartFile(String id) {
    return dataDirectory.resolve(".agent-" + id + ".attempts");
  }

  /**
   * Returns the id of the last attempt that each slot of the previous agent started, or an empty
   * list if that is unknown. First kills that agent's remaining workers, which could start more.
   */
  List<Long> readLastStartedAttempts() throws IOException {
    Path file = getStartFile(predecessorId);
    if (header.length == 0
        || !Files.isRegularFile(file)
        || !hasOwnHeader(Files.readAllBytes(file))) {
      return List.of();
    }
    ProcessTrees.killMarkedProcesses(predecessorId);
    ByteBuffer entries = ByteBuffer.wrap(Files.readAllBytes(file));
    return IntStream.range(0, entries.limit() / AttemptStartFile.ENTRY_BYTES - 1)
        .mapToObj(slotIndex -> entries.getLong(AttemptStartFile.getOffset(slotIndex)))
        .toList();
  }

  private boolean hasOwnHeader(byte[] content) {
    return Arrays.equals(Arrays.copyOf(content, header.length), header);
  }

  /** Creates this agent's {@link AttemptStartFile}. Returns its path, or empty if it needs none. */
  String createStartFile(int slotCount) throws IOException {
    if (header.length == 0 || slotCount == 0) {
      return ""; // In manual mode the application runs the attempts, and records no start.
    }
    byte[] content = Arrays.copyOf(header, AttemptStartFile.getOffset(slotCount));
    return Files.write(getStartFile(agentId), content).toString();
  }

  /**
   * Makes this agent the predecessor of the next. Until the coordinator has accepted this agent,
   * the next one must still replace the previous one.
   */
  void commit() throws IOException {
    FileOperations.replaceAtomically(
        dataDirectory.resolve(ID_FILE), partial -> Files.writeString(partial, agentId));
    deleteStartFilesExcept(agentId);
  }

  /** Deletes the files of agents that have been replaced, or that never joined. */
  void deleteStartFilesExcept(String keptAgentId) throws IOException {
    for (Path file :
        FileOwnership.listMatching(dataDirectory, "\\.agent-" + ID_REGEX + "\\.attempts")) {
      if (!file.equals(getStartFile(keptAgentId))) {
        Files.delete(file);
      }
    }
  }
}
