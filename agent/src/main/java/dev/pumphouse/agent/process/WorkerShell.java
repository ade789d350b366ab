package dev.pumphouse.agent.process;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The shell that gives a worker its descriptors, which the JDK cannot. With {@link Libc}, every
 * application would have to load a native library before its first task.
 */
final class WorkerShell {
  /** The pipe moves to descriptors 3 and 4, out of the reach of the task's own input and output. */
  private static final String SCRIPT =
      "echo "
          + ProcessGroups.OOM_SCORE
          + " 2>/dev/null >/proc/self/oom_score_adj; "
          + "exec \"$@\" /proc/self/fd/3 /proc/self/fd/4 3<&0 4>&1 </dev/null >>\"$0\"";

  private static final Pattern SHELL_NAME = Pattern.compile("[A-Za-z_]\\w*");

  private WorkerShell() {}

  /** Descriptor 1 appends to the file {@code stdout}. */
  static ProcessBuilder wrapWorker(ProcessBuilder worker, Path stdout) throws IOException {
    protectVariables(worker);
    return ProcessGroups.wrapInNewSession(restorePwd(worker) + SCRIPT, stdout.toString(), worker);
  }

  static boolean isShellName(String name) {
    return SHELL_NAME.matcher(name).matches();
  }

  /** Returns the commands that undo the shell's own PWD, unless the directory does change. */
  private static String restorePwd(ProcessBuilder worker) {
    String inherited = worker.environment().get("PWD");
    if (worker.directory() != null || (inherited != null && inherited.contains("\uFFFD"))) {
      return "";
    }
    if (inherited == null) {
      return "unset PWD; ";
    }
    worker.environment().put("PUMPHOUSE_PWD", inherited);
    return "PWD=$PUMPHOUSE_PWD; unset PUMPHOUSE_PWD; ";
  }

  /**
   * Unlike bash and BusyBox, dash drops a variable with a name such as "db.password". So each one
   * passes the shell as the value of another, which {@code env -S} expands in its own memory: any
   * user can read a process's arguments.
   */
  private static void protectVariables(ProcessBuilder worker) throws IOException {
    Map<String, String> environment = worker.environment();
    List<String> variables = new ArrayList<>();
    environment.forEach(
        (name, value) -> {
          if (!isShellName(name)) {
            variables.add(name + "=" + value);
          }
        });
    if (variables.isEmpty() || !Path.of("/bin/sh").toRealPath().endsWith("dash")) {
      return;
    }
    StringBuilder options = new StringBuilder();
    StringBuilder assignments = new StringBuilder();
    for (int index = 0; index < variables.size(); index++) {
      String carrierVariable = "PUMPHOUSE_VARIABLE_" + index;
      environment.put(carrierVariable, variables.get(index));
      options.append("-u ").append(carrierVariable).append(' ');
      assignments.append(" ${").append(carrierVariable).append('}');
    }
    // nice changes nothing, but env would take a program with "=" in its path for a variable.
    ProcessGroups.prependToCommand(
        worker, "/usr/bin/env", "-S", options + "--" + assignments, "/usr/bin/nice", "-n", "0");
  }
}
