package dev.pumphouse.agent.core.slots;

import dev.pumphouse.agent.core.ports.WorkerExit;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.proto.Failure;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Explains why a worker's JVM exited, from its exit code and the tail of its output. */
final class ExitDiagnosis {
  private static final int SIGKILL_EXIT_CODE = 128 + 9;
  private static final int SIGTERM_EXIT_CODE = 128 + 15;
  private static final int QUOTED_LINE_COUNT = 3;
  private static final Pattern CRASH_REPORT =
      Pattern.compile("(?m)^#\\s+(SIG[A-Z]+|Internal Error|There is insufficient memory.*)");

  private ExitDiagnosis() {}

  /** Whether another process, or the kernel's out-of-memory killer, ended the JVM. */
  static boolean wasSignalled(int exitCode) {
    return exitCode == SIGKILL_EXIT_CODE || exitCode == SIGTERM_EXIT_CODE;
  }

  /**
   * The error may be the failure itself, a cause in its trace, or in the output of a JVM that
   * exited.
   */
  static boolean mentionsOutOfMemory(Failure failure) {
    String errorName = OutOfMemoryError.class.getName();
    return failure.getType().equals(errorName) || failure.getStack().contains(errorName);
  }

  static boolean hasCrashReport(String outputTail) {
    return CRASH_REPORT.matcher(outputTail).find();
  }

  static String describeStartTimeout(long timeoutMillis) {
    return "the worker's start and init took longer than "
        + Durations.format(timeoutMillis)
        + " (see workerStartTimeout)";
  }

  static String describeFailedStart(WorkerExit exit, String outputTail) {
    return "a worker could not be started: "
        + (exit.spawnError() != null
            ? exit.spawnError()
            : describeExit(exit.exitCode(), outputTail));
  }

  static String describeExit(int exitCode, String outputTail) {
    Matcher crash = CRASH_REPORT.matcher(outputTail);
    if (crash.find()) {
      return "the worker's JVM crashed in native code (" + crash.group(1) + ")";
    }
    if (exitCode == SIGKILL_EXIT_CODE) {
      return "the worker's JVM was killed by SIGKILL (exit code 137), perhaps by the kernel for"
          + " lack of memory";
    }
    List<String> lines = outputTail.strip().lines().toList();
    String quoted =
        String.join(
            " ", lines.subList(Math.max(0, lines.size() - QUOTED_LINE_COUNT), lines.size()));
    return "the worker's JVM exited with code " + exitCode + (lines.isEmpty() ? "" : ": " + quoted);
  }
}
