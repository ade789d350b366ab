package dev.pumphouse.cli.work;

import dev.pumphouse.agent.process.ProcessTrees;
import dev.pumphouse.cli.support.CommandFailedException;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.cli.support.ShutdownSignal;
import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "exec",
    header = "Run one command, stream its output and pass its exit code on.",
    description = "With no ticket it runs on this host. Ctrl-C stops the command.",
    showEndOfOptionsDelimiterInUsageHelp = true)
public final class ExecCommand extends TaskCommand {
  /** A task is 64 MiB at most, with its arguments. */
  private static final int MAX_STDIN_BYTES = 60 << 20;

  @Mixin ProgramOptions program = new ProgramOptions();

  @Option(
      names = {"-i", "--stdin"},
      description = "Read standard input to its end, and give it to the command.")
  boolean stdin;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "What operators see. Default: the command line.")
  @Nullable String name;

  @Parameters(
      paramLabel = "COMMAND",
      arity = "1..*",
      description = "The program and its arguments.")
  List<String> commandLine = new ArrayList<>();

  /** The byte offsets up to which standard output and standard error have been forwarded. */
  private final long[] forwardedOffsets = new long[2];

  @Override
  protected int run() {
    if (isEmbedded()) {
      ProcessTrees.preloadForCommands();
    }
    Command command = program.applyDirectory(program.buildCommand(commandLine));
    TaskOptions options = name == null ? buildTaskOptions() : buildTaskOptions().name(name);
    if (stdin) {
      command = command.stdin(readStdin());
    }
    try (Pumphouse house = openSession(newSessionBuilder().maxWorkers(1))) {
      ShutdownSignal shutdownSignal = ShutdownSignal.installHandler();
      TaskHandle<CommandResult> task = house.runCommand(command, options, this::forwardOutput);
      shutdownSignal.onSignal(task::cancel);
      awaitTask(house, task, task::cancel);
      int exitCode = reportOutcome(task, shutdownSignal.isReceived());
      return shutdownSignal.isReceived() ? ExitCode.INTERRUPTED : exitCode;
    } catch (PumphouseException e) {
      throw new CommandFailedException(ExitCode.EXEC_FAILED, e.getMessage(), e);
    }
  }

  private static byte[] readStdin() {
    byte[] input;
    try {
      input = System.in.readNBytes(MAX_STDIN_BYTES + 1);
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot read standard input: " + e.getMessage(), e);
    }
    if (input.length > MAX_STDIN_BYTES) {
      throw new IllegalArgumentException(
          "standard input is larger than 60 MiB: let the command read a file on the agent's host");
    }
    return input;
  }

  private void forwardOutput(boolean stderr, long offset, byte[] data) {
    if (tryWrite(() -> terminal.write(stderr, data))) {
      forwardedOffsets[stderr ? 1 : 0] = offset + data.length;
    }
  }

  private int reportOutcome(TaskHandle<CommandResult> task, boolean interrupted) {
    CommandResult result = task.resultOrNull();
    long lostBytes =
        result == null
            ? 0
            : Math.max(0, result.stdoutSize() - forwardedOffsets[0])
                + Math.max(0, result.stderrSize() - forwardedOffsets[1]);
    if (lostBytes > 0) {
      terminal.printDiagnostic(lostBytes + " bytes of output did not arrive");
    }
    TaskError error = task.error().orElse(null);
    if (error == null) {
      return lostBytes > 0 ? ExitCode.EXEC_FAILED : ExitCode.OK;
    }
    if (error.kind() == TaskError.Kind.EXCEPTION && result != null) {
      return result.exitCode();
    }
    if (!interrupted) {
      terminal.printDiagnostic(error.toString());
    }
    return switch (error.kind()) {
      case TIMEOUT -> ExitCode.TIMED_OUT;
      case INVALID -> ExitCode.CANNOT_START;
      default -> ExitCode.EXEC_FAILED;
    };
  }
}
