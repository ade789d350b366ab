package dev.pumphouse.agent.core;

import dev.pumphouse.proto.WorkerProfile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a worker's JDWP option implies for the agent.
 *
 * @param port the fixed port on which the worker listens, which only one worker can have; or zero
 * @param suspends whether the worker starts only when a debugger is attached
 */
public record DebugSettings(int port, boolean suspends) {
  private static final Pattern JDWP_OPTION = Pattern.compile("-(?:agentlib:jdwp=|Xrunjdwp:)(\\S*)");
  private static final Pattern PORT = Pattern.compile("address=(?:[^,]*:)?(\\d{1,5})\\b");

  /** The option may also be in a variable such as JAVA_TOOL_OPTIONS. */
  static DebugSettings of(WorkerProfile profile) {
    Matcher option =
        JDWP_OPTION.matcher(
            String.join(" ", profile.getJvmOptionsList())
                + " "
                + String.join(" ", profile.getEnvironmentList()));
    if (!option.find()) {
      return new DebugSettings(0, false);
    }
    String settings = option.group(1);
    Matcher port = PORT.matcher(settings);
    boolean listens = settings.contains("server=y") && port.find();
    return new DebugSettings(
        listens ? Integer.parseInt(port.group(1)) : 0, !settings.contains("suspend=n"));
  }

  /** Returns the profile of workers that each run one task, after a debugger has attached. */
  static WorkerProfile addDebugger(WorkerProfile profile, int port) {
    return profile.toBuilder()
        .clearMaxTasksPerWorker()
        .clearJvmOptions()
        .addAllJvmOptions(
            profile.getJvmOptionsList().stream()
                .filter(JDWP_OPTION.asMatchPredicate().negate())
                .toList())
        .addJvmOptions(
            "-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:" + port)
        .build();
  }
}
