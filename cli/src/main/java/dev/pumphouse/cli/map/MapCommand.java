package dev.pumphouse.cli.map;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pumphouse.agent.process.ProcessTrees;
import dev.pumphouse.cli.output.BatchProgressBar;
import dev.pumphouse.cli.output.OutputException;
import dev.pumphouse.cli.support.CommandFailedException;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.cli.support.ShutdownSignal;
import dev.pumphouse.cli.work.ProgramOptions;
import dev.pumphouse.cli.work.TaskCommand;
import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchChangedException;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.common.util.ByteText;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "map",
    header = "Run a command for each line of input, in parallel.",
    description =
        "The line replaces each {} in the arguments; with no {} it is added at the end. With no"
            + " ticket the commands run on this host.",
    showEndOfOptionsDelimiterInUsageHelp = true)
public final class MapCommand extends TaskCommand {
  @Mixin ProgramOptions program = new ProgramOptions();

  @Option(
      names = "--input",
      paramLabel = "FILE",
      description = "The lines. Default: standard input.")
  @Nullable Path input;

  @Option(
      names = {"-0", "--null"},
      description = "Inputs end with NUL, as from find -print0.")
  boolean nulSeparated;

  @Option(
      names = {"-j", "--jobs"},
      paramLabel = "N",
      description =
          "How many run at a time. Default: every slot; with no ticket, one for each core.")
  @Nullable Integer jobs;

  @Option(
      names = {"-k", "--keep-order"},
      description = "Print the outputs in the order of the lines.")
  boolean keepOrder;

  @Option(
      names = "--stop-on-failure",
      description = "Start no more after the first failure. Those that are running finish.")
  boolean stopOnFailure;

  @Option(names = "--no-progress", description = "Show no progress bar, even on a terminal.")
  boolean noProgress;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "Record progress under this name, and resume from there.")
  @Nullable String name;

  @Option(
      names = "--rerun-failures",
      description = "With --name: also run the inputs that failed before.")
  boolean rerunFailures;

  @Option(names = "--restart", description = "With --name: forget earlier runs, and start afresh.")
  boolean restart;

  @Option(
      names = "--data",
      paramLabel = "DIR",
      description =
          "With --name and no ticket: where the record is kept. Default:"
              + " $XDG_STATE_HOME/pumphouse/map/NAME.")
  @Nullable Path dataDirectory;

  @Parameters(
      paramLabel = "COMMAND",
      arity = "1..*",
      description = "The program and its arguments.")
  List<String> commandLine = new ArrayList<>();

  @Override
  protected int run() throws IOException {
    if (isEmbedded()) {
      ProcessTrees.preloadForCommands();
    }
    Function<String, Command> template =
        program.shell
            ? CommandTemplate.ofScript(String.join(" ", commandLine))
            : CommandTemplate.ofArguments(commandLine);
    Function<String, Command> commandFactory =
        line -> program.applyDirectory(program.applyGrace(template.apply(line)));
    BatchOptions options = buildBatchOptions();
    PumphouseBuilder builder = configureSession();
    InputPrefetcher inputs = InputPrefetcher.open(input, nulSeparated);
    try (Pumphouse house = openSession(builder)) {
      if (restart) {
        house.forgetBatch(requireNonNull(name));
      }
      ShutdownSignal shutdownSignal = ShutdownSignal.installHandler();
      Batch<String, CommandResult> batch =
          house.mapCommands(
              inputs::iterator,
              commandFactory,
              options.expectedSize(inputs.getLineCount().orElse(0)));
      shutdownSignal.onSignal(batch::cancel);
      boolean succeeded = reportOutcomes(batch, inputs);
      return shutdownSignal.isReceived()
          ? ExitCode.INTERRUPTED
          : succeeded ? ExitCode.OK : ExitCode.FAILED;
    } catch (BatchChangedException e) {
      throw new CommandFailedException(ExitCode.USAGE, e.getMessage() + " (--restart does so)", e);
    }
  }

  /** Prints each outcome and the summary. Returns whether every input completed. */
  @SuppressWarnings("try") // The progress bar updates until it is closed.
  private boolean reportOutcomes(Batch<String, CommandResult> batch, InputPrefetcher inputs) {
    MapReporter reporter = new MapReporter(terminal, batch, name != null);
    try (BatchProgressBar bar =
        noProgress
            ? null
            : BatchProgressBar.showIfInteractive(terminal, batch, inputs::getLineCount)) {
      for (Outcome<String, CommandResult> outcome : batch) {
        reporter.printOutcome(outcome);
      }
    } catch (IllegalArgumentException invalidInput) {
      reporter.printSummary(OptionalLong.empty());
      throw invalidInput;
    } catch (OutputException e) {
      if (name != null) {
        cancelForResume(batch);
      }
      throw e;
    }
    return reporter.printSummary(inputs.getLineCount());
  }

  /**
   * Stops the commands, which would otherwise be lost with an embedded cluster. The next run
   * repeats the cancelled ones, and prints the outputs of the others, which stay unacknowledged.
   */
  private static void cancelForResume(Batch<String, CommandResult> batch) {
    batch.cancel();
    for (Outcome<String, CommandResult> outcome : batch) {
      if (outcome.state() == TaskState.CANCELLED) {
        outcome.acknowledge();
      }
    }
  }

  private BatchOptions buildBatchOptions() throws IOException {
    // Pull inputs in the background, so that a slow input does not delay output.
    BatchOptions options = BatchOptions.defaults().tasks(buildTaskOptions()).pullInBackground();
    options = keepOrder ? options.inOrder() : options;
    options = stopOnFailure ? options.stopAfterFailures(1) : options;
    options = rerunFailures ? options.rerunFailures() : options;
    return name == null ? options : addIdentity(options.name(name).explicitAcknowledgement());
  }

  /**
   * Adds what decides the effect of each command, and so must not change between runs. Parameter
   * names are stored. Limits such as --timeout and --jobs may change.
   */
  private BatchOptions addIdentity(BatchOptions options) throws IOException {
    options =
        options.parameter("the command", String.join(program.shell ? " " : "\0", commandLine));
    if (program.shell) {
      options = options.parameter("--shell", "");
    }
    if (program.directory != null) {
      options = options.parameter("--dir", ByteText.fromPath(program.directory));
    }
    if (isEmbedded()) {
      options =
          options.parameter("the working directory", ByteText.fromPath(resolveWorkingDirectory()));
    }
    if (program.grace != null) {
      options = options.parameter("--grace", program.grace.toString());
    }
    if (!commonOptions.labels.isEmpty()) {
      options = options.parameter("--label", String.join(",", new TreeSet<>(commonOptions.labels)));
    }
    for (Map.Entry<String, String> variable : commonOptions.resolveEnvironment().entrySet()) {
      options = options.parameter("--env " + variable.getKey(), variable.getValue());
    }
    return options;
  }

  /** A --dir that does not exist fails each command, and can be created before the next run. */
  private Path resolveWorkingDirectory() throws IOException {
    Path directory = (program.directory == null ? Path.of("") : program.directory).toAbsolutePath();
    return Files.exists(directory) ? directory.toRealPath() : directory.normalize();
  }

  private PumphouseBuilder configureSession() {
    PumphouseBuilder builder = newSessionBuilder().keepCompletedTasks(0);
    if (jobs != null) {
      builder.maxWorkers(checkPositive("--jobs", jobs));
    }
    if (name == null) {
      if (rerunFailures || restart || dataDirectory != null) {
        throw new IllegalArgumentException(
            "--rerun-failures, --restart and --data need --name NAME");
      }
      return builder;
    }
    if (isEmbedded()) {
      builder.dataFolder(dataDirectory == null ? getDefaultDataDirectory(name) : dataDirectory);
    } else if (dataDirectory != null) {
      throw new IllegalArgumentException(
          "--data has no use with a ticket: the coordinator keeps the record");
    }
    return builder.session("map/" + name);
  }

  /** Each {@code name} has its own directory, so that several maps can run concurrently. */
  private static Path getDefaultDataDirectory(String name) {
    Path stateHome = Path.of(System.getenv().getOrDefault("XDG_STATE_HOME", ""));
    if (!stateHome.isAbsolute()) {
      String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
      stateHome = Path.of(home, ".local", "state");
    }
    return stateHome.resolve("pumphouse").resolve("map").resolve(URLEncoder.encode(name, UTF_8));
  }
}
