package dev.pumphouse.it.cli;

import static dev.pumphouse.it.cli.CliExtension.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.support.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Commands that need no cluster: the demo, help, usage errors and shell completion. */
class StandaloneCommandsIT {
  @TempDir Path directory;

  private Program runCliCommand(Object... arguments) {
    return Program.run(directory, Program.createCliCommand(arguments));
  }

  @Test
  void demoIsolatesBothFaultsAndCompletesTheOtherTasks() {
    Program demo = runCliCommand("demo");

    assertThat(demo.awaitSuccess().readStdout())
        .containsPattern("200 completed +664,579 primes, and 200 different sequence numbers")
        .containsPattern("1 timed out +the hang")
        .containsPattern("1 failed +the crash: .*42");
    assertThat(demo.readStderr()).isEmpty();
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void helpListsTheCommandsAndIsPrintedWithoutArguments() {
    String help = runCliCommand("--help").awaitSuccess().readStdout();
    Program withoutArguments = runCliCommand();

    assertThat(help).contains("  demo ", "  map ", "  schedules ", "  coordinator ");
    assertThat(withoutArguments.readStderr()).isEqualTo(help);
    assertThat(withoutArguments.awaitExitCode()).isEqualTo(2);
    assertThat(runCliCommand("schedule", "add", "--help").awaitSuccess().readStdout())
        .contains("--cron", "--on-failure");
    assertThat(runCliCommand("--version").awaitSuccess().readStdout())
        .matches("pumphouse \\d+\\.\\d+\\.\\d+.*\n");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void usageErrorsAreReportedInOneLine() {
    assertRejected(runCliCommand("stauts"), 2, "there is no command \"stauts\"");
    assertRejected(
        runCliCommand("exec", "--timeout", "soon", "--", "true"), 2, "\"soon\" is not a duration");
    assertRejected(runCliCommand("status"), 2, "a ticket is needed");
    assertRejected(runCliCommand("run", "missing.java"), 2, "cannot read the script missing.java");
    assertRejected(runCliCommand("exec", "--label", "gpu=yes", "--", "true"), 2, "need a cluster");
    assertRejected(runCliCommand("map", "--restart", "--", "true"), 2, "need --name");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void scriptOnARuntimeWithoutACompilerFailsInOneLine() throws IOException {
    ProcessBuilder builder =
        Program.createCliCommand(
            "run", Files.writeString(directory.resolve("one.java"), "return 1;"));
    builder
        .environment()
        .merge(
            "PUMPHOUSE_JAVA_OPTS",
            " --limit-modules java.se,jdk.unsupported,jdk.management",
            String::concat);

    assertRejected(Program.run(directory, builder), 1, "has no compiler");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void bashCompletesCommandsAndOptions() throws IOException {
    Path script =
        Files.writeString(
            directory.resolve("completion"),
            runCliCommand("completion").awaitSuccess().readStdout());
    String bashScript =
        """
        source "$1"
        try() {
          COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"
          _complete_pumphouse
          echo "${COMPREPLY[*]}"
        }
        try pumphouse schedule hi
        try pumphouse map --keep
        """;

    assertThat(
            Program.run(
                    directory,
                    new ProcessBuilder("bash", "-c", bashScript, "bash", script.toString()))
                .awaitSuccess()
                .readStdout())
        .isEqualTo("history\n--keep-order\n");
  }
}
