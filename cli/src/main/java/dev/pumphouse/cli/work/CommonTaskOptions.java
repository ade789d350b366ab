package dev.pumphouse.cli.work;

import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.common.protocol.NameValidator;
import dev.pumphouse.common.util.StartupEnvironment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The task options that run, exec, map and schedule add have in common. */
public final class CommonTaskOptions {
  @Option(
      names = {"-e", "--env"},
      paramLabel = "NAME[=VALUE]",
      description = "Set a variable; with no value, to the one it has here. It may be repeated.")
  List<String> variables = new ArrayList<>();

  @Option(
      names = "--label",
      paramLabel = "KEY=VALUE",
      split = ",",
      description = "Run only on agents with this label. It may be repeated.")
  public List<String> labels = new ArrayList<>();

  @Option(names = "--priority", paramLabel = "N", description = "Higher starts first. Default: 0.")
  int priority;

  @Option(
      names = "--retries",
      paramLabel = "N",
      description = "After a failure, run it up to N more times. Default: 0.")
  int retries;

  @Option(
      names = "--stall-timeout",
      paramLabel = "DURATION",
      description =
          "End a command that writes nothing, or a script that reports no progress, for this long.")
  @Nullable Duration stallTimeout;

  public TaskOptions buildTaskOptions() {
    if (retries < 0 || retries == Integer.MAX_VALUE) {
      throw new IllegalArgumentException("--retries cannot be " + retries);
    }
    TaskOptions options = TaskOptions.defaults().priority(priority);
    for (String label : labels) {
      int equalsIndex = NameValidator.checkLabel(label).indexOf('=');
      options =
          options.requireLabel(label.substring(0, equalsIndex), label.substring(equalsIndex + 1));
    }
    if (retries > 0) {
      options = options.retry(Retry.attempts(retries + 1));
    }
    return stallTimeout == null ? options : options.stallTimeout(stallTimeout);
  }

  public void addEnvironmentTo(PumphouseBuilder builder) {
    resolveEnvironment().forEach(builder::workerEnvironment);
  }

  /** The value of each --env variable, by name. The last value of a name wins. */
  public Map<String, String> resolveEnvironment() {
    Map<String, String> environment = new LinkedHashMap<>();
    for (String variable : variables) {
      int equalsIndex = variable.indexOf('=');
      String value =
          equalsIndex < 0
              ? StartupEnvironment.VARIABLES.get(variable)
              : variable.substring(equalsIndex + 1);
      if (value == null) {
        throw new IllegalArgumentException(
            "--env " + variable + " gives no value, and the variable is not set here");
      }
      environment.put(equalsIndex < 0 ? variable : variable.substring(0, equalsIndex), value);
    }
    return environment;
  }
}
