package dev.pumphouse.cli.work;

import dev.pumphouse.cli.output.TerminalText;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.cli.support.ShutdownSignal;
import dev.pumphouse.client.OutputListener;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.common.util.ClassPathEntries;
import dev.pumphouse.task.LogLevel;
import java.io.File;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "run",
    header = "Run a Java script, and print its logs and its result.",
    description =
        "A script is the body of a Java method: imports on top, runtime in scope, and return if it"
            + " has a result. With no ticket it runs on this host.")
public final class RunCommand extends TaskCommand {
  private static final Duration GRACE = Duration.ofSeconds(2);

  @SuppressWarnings("NullAway.Init") // Picocli sets this required parameter.
  @Parameters(paramLabel = "SCRIPT", description = "The script's file, or - for standard input.")
  Path script;

  @Option(
      names = "--classpath",
      paramLabel = "PATH",
      description = "Jars and class directories on this host to upload, written as for java -cp.")
  List<String> classPath = new ArrayList<>();

  @Option(
      names = "--jvm-option",
      paramLabel = "OPTION",
      description = "An option for the worker's JVM, such as -Xmx2g. It may be repeated.")
  List<String> jvmOptions = new ArrayList<>();

  @Option(
      names = "--value",
      paramLabel = "KEY=TEXT",
      description =
          "Put a string on the blackboard, for runtime.getValue(KEY). It may be repeated.")
  List<String> values = new ArrayList<>();

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "What operators see. Default: the file's name.")
  @Nullable String name;

  @Override
  protected int run() throws IOException {
    String source = ScriptFile.readSource(script);
    TaskOptions options = buildTaskOptions();
    Map<String, String> blackboard = parseValues();
    List<Path> classPathEntries = resolveClassPath();
    // The result may be of one of these classes.
    Thread.currentThread().setContextClassLoader(createClassLoader(classPathEntries));
    PumphouseBuilder builder =
        newSessionBuilder()
            .classPath(classPathEntries)
            .maxWorkers(1)
            .workerJvmOptions(jvmOptions.toArray(String[]::new));
    try (Pumphouse house = openSession(builder)) {
      blackboard.forEach(house::publish);
      house.onLog(this::printLog);
      house.onProgress((task, percent, message) -> terminal.showStatus(percent + "% " + message));
      ShutdownSignal shutdownSignal = ShutdownSignal.installHandler();
      ScriptOutput output = new ScriptOutput();
      TaskHandle<Object> task =
          house.runScript(
              source, name == null ? ScriptFile.getDisplayName(script) : name, options, output);
      shutdownSignal.onSignal(() -> task.cancel(GRACE));
      awaitTask(house, task, task::kill);
      Object result = task.resultOrNull();
      if (result != null) {
        terminal.print((output.endsInPartialLine ? "\n" : "") + formatResult(result));
      }
      if (shutdownSignal.isReceived()) {
        return ExitCode.INTERRUPTED;
      }
      task.error().ifPresent(this::printError);
      if (output.isIncomplete) {
        terminal.printDiagnostic("some of the script's output did not arrive");
      }
      return task.error().isEmpty() && !output.isIncomplete ? ExitCode.OK : ExitCode.FAILED;
    }
  }

  /** Copies the script's standard output and error to this process's. */
  private final class ScriptOutput implements OutputListener {
    boolean endsInPartialLine;
    boolean isIncomplete;

    @Override
    public void onOutput(boolean stderr, long offset, byte[] data) {
      if (tryWrite(() -> terminal.write(stderr, data)) && !stderr) {
        endsInPartialLine = data[data.length - 1] != '\n';
      }
    }

    @Override
    public void onOutputLost() {
      isIncomplete = true;
    }
  }

  /** Picocli's own map options would treat quotes and backslashes as syntax. */
  private Map<String, String> parseValues() {
    Map<String, String> parsed = new LinkedHashMap<>();
    for (String value : values) {
      String[] keyAndText = value.split("=", 2);
      if (keyAndText.length < 2) {
        throw new IllegalArgumentException("--value must be KEY=TEXT, not \"" + value + "\"");
      }
      parsed.put(keyAndText[0], keyAndText[1]);
    }
    return parsed;
  }

  private void printLog(TaskHandle<?> task, LogLevel level, String text) {
    tryWrite(
        () -> {
          switch (level) {
            case STDOUT -> terminal.print(text);
            case STDERR -> terminal.printError(text);
            default -> terminal.printError(level + " " + TerminalText.escapeBlock(text));
          }
        });
  }

  private void printError(TaskError error) {
    terminal.printDiagnostic(ScriptFile.getDisplayName(script) + ": " + error);
    if (error.kind() != TaskError.Kind.INVALID && !error.stack().isBlank()) {
      terminal.printError(TerminalText.escapeBlock(error.stack().stripTrailing()));
    }
  }

  /** Like {@code toString}, but also formats the elements of arrays of any type and depth. */
  private static String formatResult(Object result) {
    String wrapped = Arrays.deepToString(new Object[] {result});
    return wrapped.substring(1, wrapped.length() - 1);
  }

  private List<Path> resolveClassPath() throws IOException {
    List<Path> classPathEntries = new ArrayList<>();
    Pattern separator = Pattern.compile(File.pathSeparator);
    for (String entry : classPath.stream().flatMap(separator::splitAsStream).toList()) {
      try {
        classPathEntries.addAll(ClassPathEntries.expandEntry(Path.of(""), entry));
      } catch (NoSuchFileException e) {
        throw new IllegalArgumentException(
            "--classpath names " + entry + ", which does not exist", e);
      }
    }
    return classPathEntries;
  }

  private static ClassLoader createClassLoader(List<Path> classPathEntries)
      throws MalformedURLException {
    List<URL> urls = new ArrayList<>();
    for (Path entry : classPathEntries) {
      urls.add(entry.toUri().toURL());
    }
    return new URLClassLoader(urls.toArray(URL[]::new), RunCommand.class.getClassLoader());
  }
}
