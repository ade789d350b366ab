package dev.pumphouse.it.cli;

import static dev.pumphouse.it.cli.CliExtension.Target.CLUSTER;
import static dev.pumphouse.it.cli.CliExtension.Target.EMBEDDED;
import static dev.pumphouse.it.cli.CliExtension.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.cli.CliExtension.Target;
import dev.pumphouse.it.support.Javac;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Execution(ExecutionMode.CONCURRENT)
class RunAndExecIT {
  @RegisterExtension static final CliExtension CLI = new CliExtension();

  @TempDir Path directory;

  @Test
  void scriptFromStandardInputPrintsItsLogsAndResult() throws IOException {
    String script =
        """
        System.out.println("año");
        runtime.log("half");
        return runtime.getValue("who");
        """;
    String withBomAndCrlf = "\uFEFF" + script.replace("\n", "\r\n");

    Program run = CLI.runWithStdin(withBomAndCrlf, EMBEDDED, "run", "--value", "who=Zoë", "-");

    assertThat(run.awaitSuccess().readStdout()).isEqualTo("año\nZoë\n");
    assertThat(run.readStderr()).isEqualTo("INFO half\n");
  }

  @Test
  void scriptUsesAndReturnsClassesOfItsClassPath() throws IOException {
    Path source =
        Files.writeString(
            directory.resolve("Coin.java"),
            "package mint; public record Coin(int cents) implements java.io.Serializable {}");
    Path classes = Files.createDirectory(directory.resolve("classes"));
    Javac.compile("-d", classes, source);

    Program run =
        CLI.run(
            CLUSTER,
            "run",
            "--classpath",
            classes,
            CLI.createInputFile("import mint.Coin;\nreturn new Coin(5);"));

    assertThat(run.awaitSuccess().readStdout()).isEqualTo("Coin[cents=5]\n");
  }

  @Test
  void failedScriptReportsItsLineNumber() throws IOException {
    assertRejected(
        CLI.runWithStdin("int a = 1;\nint b = ;", CLUSTER, "run", "-"), 1, "line 2, column 9");

    Program thrown =
        CLI.runWithStdin("\n\nthrow new Exception(\"no\\033[2J\");", CLUSTER, "run", "-");
    assertThat(thrown.readStderr())
        .contains("java.lang.Exception: no\\u001b[2J", ".java:3)")
        .doesNotContain("\033");
    assertThat(thrown.awaitExitCode()).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource
  void commandGetsItsArgumentsVariablesDirectoryAndStdinAndItsExitCodeIsPropagated(Target target)
      throws IOException {
    String script = "printf '[%s]' \"$@\" \"$COLOUR\" \"$(pwd -P)\"; cat; echo oops >&2; exit 7";

    Program exec =
        CLI.runWithStdin(
            "fed",
            target,
            "exec",
            "--env",
            "COLOUR=dark red",
            "--dir",
            directory,
            "--stdin",
            "--",
            "sh",
            "-c",
            script,
            "sh",
            "$(id) *",
            "--",
            "--help",
            "@é",
            "");

    assertThat(exec.readStdout())
        .isEqualTo("[$(id) *][--][--help][@é][][dark red][" + directory.toRealPath() + "]fed");
    assertThat(exec.readStderr()).isEqualTo("oops\n");
    assertThat(exec.awaitExitCode()).isEqualTo(7);
  }

  @ParameterizedTest
  @EnumSource
  void outputIsStreamedAndASignalStopsTheCommandGracefully(Target target) {
    try (Program exec =
        CLI.start(
            target,
            "exec",
            "--shell",
            "trap 'echo bye; exit' TERM; sleep 600 & echo $! up; wait")) {
      long sleepPid = Long.parseLong(exec.awaitOutput(" up").readStdout().split(" ", 2)[0]);

      exec.sendSignal("TERM");

      assertThat(exec.awaitExitCode()).isEqualTo(130);
      assertThat(exec.readStdout()).endsWith("up\nbye\n");
      Processes.awaitExit(List.of(sleepPid));
    }
  }

  @Test
  void timeoutAndMissingProgramHaveDistinctExitCodes() {
    assertRejected(CLI.run(CLUSTER, "exec", "--timeout", "200ms", "sleep", "600"), 124, "200ms");
    assertRejected(
        CLI.run(CLUSTER, "exec", "no-such-program"), 127, "\"no-such-program\" was not found");
  }

  @Test
  void retriedCommandShowsEveryAttempt() {
    Program exec =
        CLI.run(
            CLUSTER,
            "exec",
            "--retries",
            2,
            "--label",
            "disk=ssd",
            "--priority",
            3,
            "--exclusive",
            "db",
            "--shell",
            "echo try $PUMPHOUSE_ATTEMPT; test $PUMPHOUSE_ATTEMPT = 3");

    assertThat(exec.awaitSuccess().readStdout()).isEqualTo("try 1\ntry 2\ntry 3\n");
  }

  @Test
  void optionsAreReadFromTheCommandsVariablesAndNotFromAgentVariables() {
    ProcessBuilder exec = CLI.createCommand(CLUSTER, "exec", "printenv", "WHO");
    exec.environment().put("PUMPHOUSE_EXEC_ENV", "WHO=Ana");
    exec.environment().put("PUMPHOUSE_LABEL", "no=agent-has-this");

    assertThat(Program.run(directory, exec).awaitSuccess().readStdout()).isEqualTo("Ana\n");
  }

  @Test
  void slowReaderReceivesEveryByte() throws IOException {
    Process exec = CLI.createCommand(CLUSTER, "exec", "seq", "-f", "%0999.0f", "40000").start();
    try {
      Wait.until("the stdout pipe to fill", () -> exec.getInputStream().available() >= 32_768);

      assertThat(exec.inputReader().lines().map(Integer::valueOf).toList())
          .isEqualTo(IntStream.rangeClosed(1, 40_000).boxed().toList());
      assertThat(exec.onExit().join().exitValue()).isZero();
    } finally {
      exec.destroyForcibly();
    }
  }

  @Test
  void closedStdoutEndsTheCommandWithoutAnErrorMessage() throws IOException {
    Process exec =
        CLI.createCommand(CLUSTER, "exec", "--shell", "while echo $$; do sleep 0.1; done").start();
    try {
      long shellPid = Long.parseLong(exec.inputReader().readLine());

      exec.getInputStream().close();

      assertThat(exec.getErrorStream()).isEmpty();
      assertThat(exec.onExit().join().exitValue()).isEqualTo(141);
      Processes.awaitExit(List.of(shellPid));
    } finally {
      exec.destroyForcibly();
    }
  }
}
