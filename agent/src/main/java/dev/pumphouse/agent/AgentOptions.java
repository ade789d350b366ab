package dev.pumphouse.agent;

import dev.pumphouse.common.protocol.NameValidator;
import dev.pumphouse.common.util.ClassPathEntries;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * How an agent runs.
 *
 * @param name the display name, which need not be unique
 * @param slots how many tasks run at a time
 * @param hostSlotCount how many slots share the memory and cores of the host, including those of
 *     other agents
 * @param labels KEY=VALUE pairs that tasks can require
 * @param dataDirectory the agent's own directory, for its lock and the jars that clients have
 *     uploaded
 * @param temporary whether to delete {@code dataDirectory} when the agent ends, even by a kill.
 *     Only for a directory that the caller has just created
 * @param cacheDirectory a directory for the worker's jar and class-data archive, which agents may
 *     share
 * @param workerJvmOptions JVM options for the workers of every session
 */
public record AgentOptions(
    String name,
    int slots,
    int hostSlotCount,
    List<String> labels,
    Path dataDirectory,
    boolean temporary,
    Path cacheDirectory,
    List<String> workerJvmOptions) {
  public static final int MAX_SLOTS = 4096;

  public AgentOptions {
    NameValidator.checkName("the agent's name", name);
    labels.forEach(NameValidator::checkLabel);
    Optional<String> unsupportedName = ClassPathEntries.findUnsupportedName(dataDirectory);
    if (unsupportedName.isPresent()) {
      throw new IllegalArgumentException(
          "workers cannot load code from "
              + dataDirectory.toAbsolutePath()
              + ": "
              + unsupportedName.get());
    }
    if (slots < 0 || slots > MAX_SLOTS) {
      throw new IllegalArgumentException("an agent has 0 to " + MAX_SLOTS + " slots, not " + slots);
    }
  }

  /** Options for an agent that keeps all its files in {@code dataDirectory}. */
  public static AgentOptions of(Path dataDirectory, String name, int slots, List<String> labels) {
    return new AgentOptions(
        name,
        slots,
        slots,
        labels,
        dataDirectory,
        /* temporary= */ false,
        dataDirectory.resolve("cache"),
        List.of());
  }
}
