package dev.pumphouse.client.core.batch;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import dev.pumphouse.client.BatchChangedException;
import dev.pumphouse.proto.BatchParameter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Digests and compares the parameters of a named batch. Their values never leave the client. */
public final class BatchParameters {
  private static final String ENVIRONMENT = "workerEnvironment";
  private static final String WORKING_DIRECTORY = "the working directory";

  /** The prefix of the parameters with which the command line declares each variable itself. */
  private static final String DECLARED_VARIABLE_PREFIX = "--env ";

  private BatchParameters() {}

  /**
   * Returns {@code declared} with the session's settings that decide what a command does. A setting
   * that the caller has declared is not added again.
   *
   * @param environment the session's variables as NAME=VALUE, of which the last with a name wins
   * @param workingDirectory null unless commands inherit this process's working directory
   */
  public static Map<String, String> addCommandSettings(
      Map<String, String> declared, List<String> environment, @Nullable String workingDirectory) {
    Map<String, String> variables = new TreeMap<>();
    for (String variable : environment) {
      String name = variable.substring(0, variable.indexOf('='));
      if (!declared.containsKey(DECLARED_VARIABLE_PREFIX + name)) {
        variables.put(name, variable);
      }
    }
    Map<String, String> parameters = new HashMap<>(declared);
    parameters.putIfAbsent(ENVIRONMENT, String.join("\0", variables.values()));
    if (workingDirectory != null) {
      parameters.putIfAbsent(WORKING_DIRECTORY, workingDirectory);
    }
    return parameters;
  }

  /** {@code sessionId} is the salt, so equal values in two sessions have different digests. */
  static List<BatchParameter> digestValues(Map<String, String> parameters, long sessionId) {
    return parameters.entrySet().stream()
        .map(parameter -> digestValue(parameter.getKey(), parameter.getValue(), sessionId))
        .toList();
  }

  private static BatchParameter digestValue(String name, String value, long sessionId) {
    byte[] digest =
        Hashing.sha256()
            .newHasher()
            .putLong(sessionId)
            .putUnencodedChars(name)
            .putUnencodedChars(value)
            .hash()
            .asBytes();
    return BatchParameter.newBuilder().setName(name).setDigest(ByteString.copyFrom(digest)).build();
  }

  /** Throws if the two lists differ. A batch with no {@code stored} parameters accepts any. */
  static void checkUnchanged(
      String batchName, List<BatchParameter> stored, List<BatchParameter> current) {
    if (stored.isEmpty()) {
      return;
    }
    Map<String, BatchParameter> before = Maps.uniqueIndex(stored, BatchParameter::getName);
    Map<String, BatchParameter> after = Maps.uniqueIndex(current, BatchParameter::getName);
    List<String> differences =
        Sets.union(before.keySet(), after.keySet()).stream()
            .filter(name -> !Objects.equals(before.get(name), after.get(name)))
            .sorted()
            .map(
                name ->
                    name
                        + (!after.containsKey(name)
                            ? " was removed"
                            : before.containsKey(name) ? " has changed" : " was added"))
            .toList();
    if (!differences.isEmpty()) {
      throw new BatchChangedException(
          "batch \"" + batchName + "\" cannot resume: " + String.join(", ", differences));
    }
  }
}
