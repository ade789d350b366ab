package dev.pumphouse.cli;

import dev.pumphouse.cli.admin.AgentsCommand;
import dev.pumphouse.cli.admin.DrainCommand;
import dev.pumphouse.cli.admin.DumpCommand;
import dev.pumphouse.cli.admin.LogsCommand;
import dev.pumphouse.cli.admin.SessionsCommand;
import dev.pumphouse.cli.admin.StatusCommand;
import dev.pumphouse.cli.admin.StopCommand;
import dev.pumphouse.cli.admin.TasksCommand;
import dev.pumphouse.cli.admin.WhyCommand;
import dev.pumphouse.cli.demo.DemoCommand;
import dev.pumphouse.cli.map.MapCommand;
import dev.pumphouse.cli.output.OutputException;
import dev.pumphouse.cli.output.TerminalText;
import dev.pumphouse.cli.schedule.ScheduleCommand;
import dev.pumphouse.cli.server.AgentCommand;
import dev.pumphouse.cli.server.CoordinatorCommand;
import dev.pumphouse.cli.server.DashboardCommand;
import dev.pumphouse.cli.server.HealthCommand;
import dev.pumphouse.cli.store.BackupCommand;
import dev.pumphouse.cli.store.RestoreCommand;
import dev.pumphouse.cli.store.RotateCommand;
import dev.pumphouse.cli.support.ClientCommand;
import dev.pumphouse.cli.support.CommandFailedException;
import dev.pumphouse.cli.support.ConnectOptions;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.cli.work.ExecCommand;
import dev.pumphouse.cli.work.RunCommand;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.NetworkThreads;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.common.util.ErrorMessages;
import dev.pumphouse.common.util.StartupEnvironment;
import dev.pumphouse.coordinator.store.StoreException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.LogManager;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ScopeType;

/**
 * Parses the command line, and turns each expected error into a one-line message and an exit code.
 */
@Command(
    name = "pumphouse",
    mixinStandardHelpOptions = true,
    sortOptions = false,
    abbreviateSynopsis = true,
    scope = ScopeType.INHERIT,
    versionProvider = Main.Version.class)
public final class Main {
  /**
   * In the order of the help text. Only the requested subcommand is initialised, since each costs
   * milliseconds.
   */
  private static final List<Subcommand> COMMANDS =
      List.of(
          new Subcommand("demo", DemoCommand.class),
          new Subcommand("run", RunCommand.class),
          new Subcommand("exec", ExecCommand.class),
          new Subcommand("map", MapCommand.class),
          new Subcommand("schedule", ScheduleCommand.class),
          new Subcommand("status", StatusCommand.class),
          new Subcommand("tasks", TasksCommand.class),
          new Subcommand("logs", LogsCommand.class),
          new Subcommand("why", WhyCommand.class),
          new Subcommand("dump", DumpCommand.class),
          new Subcommand("cancel", StopCommand.Cancel.class),
          new Subcommand("kill", StopCommand.Kill.class),
          new Subcommand("agents", AgentsCommand.class),
          new Subcommand("drain", DrainCommand.class),
          new Subcommand("sessions", SessionsCommand.class),
          new Subcommand("schedules", ScheduleCommand.SchedulesAlias.class),
          new Subcommand("dashboard", DashboardCommand.class),
          new Subcommand("coordinator", CoordinatorCommand.class),
          new Subcommand("agent", AgentCommand.class),
          new Subcommand("health", HealthCommand.class),
          new Subcommand("rotate", RotateCommand.class),
          new Subcommand("backup", BackupCommand.class),
          new Subcommand("restore", RestoreCommand.class),
          new Subcommand("tune", TuneCommand.class),
          new Subcommand("classpath", ClasspathCommand.class),
          new Subcommand("completion", CompletionCommand.class));

  private record Subcommand(String name, Class<?> type) {}

  private Main() {}

  public static void main(String[] args) {
    // gRPC's log would repeat the errors that this command reports.
    LogManager.getLogManager().getLogger("").setLevel(Level.OFF);
    // Picocli would load the classes of every type that it can convert.
    System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
    System.setProperty("picocli.disable.closures", "true");
    if (args.length == 0) {
      createFullParser().usage(System.err);
      System.exit(ExitCode.USAGE);
    }
    int exitCode;
    try {
      exitCode = createParserFor(args[0]).execute(RawArguments.recover(args));
    } catch (IllegalArgumentException undecodable) {
      exitCode = printErrorMessage(undecodable.getMessage(), ExitCode.USAGE);
    }
    if (exitCode == ExitCode.OK && System.out.checkError()) {
      exitCode = printErrorMessage("cannot write to standard output", ExitCode.FAILED);
    }
    NetworkThreads.shutDown();
    System.exit(exitCode);
  }

  private static CommandLine createParserFor(String firstArgument) {
    for (Subcommand command : COMMANDS) {
      if (command.name().equals(firstArgument)) {
        return createParser(List.of(command));
      }
    }
    return createFullParser();
  }

  static CommandLine createFullParser() {
    CommandLine parser = createParser(COMMANDS).addSubcommand(new CommandLine.HelpCommand());
    // Not in the annotation, from where every subcommand would inherit them.
    parser
        .getCommandSpec()
        .usageMessage()
        .description("A process pool for the JVM, across machines. Try: pumphouse demo")
        .footer(
            "",
            "Commands reach a cluster through --ticket FILE or PUMPHOUSE_TICKET. With",
            "neither, run, exec and map use this host.");
    return parser;
  }

  private static CommandLine createParser(List<Subcommand> commands) {
    CommandLine parser = new CommandLine(new Main());
    for (Subcommand command : commands) {
      CommandLine subcommand = new CommandLine(command.type());
      // Arguments after the program's name belong to the program, even without "--".
      subcommand.setStopAtPositional(
          command.type() == ExecCommand.class || command.type() == MapCommand.class);
      parser.addSubcommand(command.name(), subcommand);
    }
    return parser
        .registerConverter(Duration.class, createConverter(Durations::parse))
        .registerConverter(Address.class, createConverter(Address::parse))
        .registerConverter(Path.class, createConverter(RawArguments::toLocalPath))
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setDefaultValueProvider(Main::readEnvironmentDefault)
        .setParameterExceptionHandler(Main::handleUsageError)
        .setExecutionExceptionHandler(Main::handleExecutionError);
  }

  private static <T> CommandLine.ITypeConverter<T> createConverter(Function<String, T> parse) {
    return text -> {
      try {
        return parse.apply(text);
      } catch (IllegalArgumentException e) {
        throw new CommandLine.TypeConversionException(e.getMessage());
      }
    };
  }

  private static @Nullable String readEnvironmentDefault(ArgSpec argument) {
    if (!(argument instanceof OptionSpec option) || option.usageHelp() || option.versionHelp()) {
      return null;
    }
    // Scope the variable by subcommand: an agent's PUMPHOUSE_NAME or PUMPHOUSE_LABEL must not
    // affect a map in the same environment.
    boolean scoped =
        option.command().userObject() instanceof ClientCommand
            && !ConnectOptions.NAMES.contains(option.longestName());
    String scope = scoped ? option.command().qualifiedName("_") : "pumphouse";
    String variable = scope + "_" + option.longestName().substring(2);
    String value =
        StartupEnvironment.VARIABLES.get(variable.replace('-', '_').toUpperCase(Locale.ROOT));
    // Picocli interpolates ${...} in a default value, and reads $$ as $. Its own help needs that.
    return value == null || value.isEmpty() ? null : value.replace("$", "$$");
  }

  private static int handleUsageError(CommandLine.ParameterException error, String[] args) {
    String command = error.getCommandLine().getCommandSpec().qualifiedName();
    String message = error.getMessage();
    if (error instanceof CommandLine.UnmatchedArgumentException unmatched
        && !unmatched.isUnknownOption()
        && !error.getCommandLine().getSubcommands().isEmpty()) {
      message = "there is no command \"" + unmatched.getUnmatched().get(0) + "\"";
    }
    // The parser quotes the arguments that it rejects, and a database URL may hold a password.
    String redacted =
        String.valueOf(message).replaceAll("postgres(ql)?://\\S+", "postgresql://...");
    return printErrorMessage(redacted + " (see " + command + " --help)", ExitCode.USAGE);
  }

  private static int handleExecutionError(
      Exception failure, CommandLine command, CommandLine.ParseResult parsed) throws Exception {
    Throwable cause =
        failure instanceof ExecutionException && failure.getCause() != null
            ? failure.getCause()
            : failure;
    if (cause instanceof CommandFailedException commandFailure) {
      return printErrorMessage(commandFailure.getMessage(), commandFailure.exitCode);
    }
    if (cause instanceof OutputException output) {
      return output.isBrokenPipe()
          ? ExitCode.OUTPUT_CLOSED
          : printErrorMessage(output.getMessage(), ExitCode.FAILED);
    }
    if (cause instanceof IllegalArgumentException) {
      return printErrorMessage(cause.getMessage(), ExitCode.USAGE);
    }
    if (cause instanceof IOException
        || cause instanceof CoordinatorRpcException
        || cause instanceof PumphouseException
        || cause instanceof StoreException) {
      return printErrorMessage(ErrorMessages.describeError(cause), ExitCode.FAILED);
    }
    throw failure; // A bug in Pumphouse: let the stack trace be printed.
  }

  private static int printErrorMessage(@Nullable String message, int exitCode) {
    System.err.println("pumphouse: " + TerminalText.escapeLine(String.valueOf(message)));
    return exitCode;
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "pumphouse "
            + Main.class.getPackage().getImplementationVersion()
            + " (protocol "
            + Protocol.VERSION
            + ")"
      };
    }
  }
}
