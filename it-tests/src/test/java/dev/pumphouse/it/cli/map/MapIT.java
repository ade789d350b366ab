package dev.pumphouse.it.cli.map;

import static dev.pumphouse.it.cli.CliExtension.Target.CLUSTER;
import static dev.pumphouse.it.cli.CliExtension.Target.EMBEDDED;
import static dev.pumphouse.it.cli.CliExtension.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.cli.CliExtension;
import dev.pumphouse.it.cli.CliExtension.Target;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(ExecutionMode.CONCURRENT)
class MapIT {
  @RegisterExtension static final CliExtension CLI = new CliExtension();

  @TempDir Path directory;

  @Test
  void inputLinesAreUnchangedApartFromBomLineEndsAndBlankLines() throws IOException {
    Path input =
        CLI.createInputFile(
            "\uFEFF two  words \r\n\r\nit's \"so\"\r\n  \r\n$(id) `id` *;\r\nañó {}");

    Program map = CLI.run(EMBEDDED, "map", "--keep-order", "--input", input, "--", "echo", "<{}>");

    assertThat(map.awaitSuccess().readStdout())
        .isEqualTo("< two  words >\n<it's \"so\">\n<$(id) `id` *;>\n<añó {}>\n");
    assertThat(map.readStderr()).isEmpty();
  }

  @Test
  void outputsAreNotInterleavedAndKeepInputOrder() throws IOException {
    String script =
        "echo {} starts; touch {}; until test -e b; do sleep 0.05; done; test {} = b || sleep 0.2;"
            + " echo {} ends";

    Program map =
        CLI.runWithStdin("a\nb\n", CLUSTER, "map", "-k", "--dir", directory, "--shell", script);

    assertThat(map.awaitSuccess().readStdout()).isEqualTo("a starts\na ends\nb starts\nb ends\n");
  }

  @Test
  void inputIsAppendedToAScriptWhoseOnlyDollarOneBelongsToAwk() throws IOException {
    Path numbers = CLI.createInputFile("1\n2\n3\n");

    Program map =
        CLI.runWithStdin(
            numbers + "\n", CLUSTER, "map", "--shell", "awk '{s+=$1} END{print s}' # sum");

    assertThat(map.awaitSuccess().readStdout()).isEqualTo("6\n");
  }

  @Test
  void jobsOptionLimitsConcurrency() throws IOException {
    Program map =
        CLI.runWithStdin(
            "1\n2\n3\n4\n",
            CLUSTER,
            "map",
            "-j",
            1,
            "--dir",
            directory,
            "--shell",
            "mkdir lock && sleep 0.05 && rmdir lock && echo");

    assertThat(map.awaitSuccess().readStdout()).isEqualTo("1\n2\n3\n4\n");
  }

  @Test
  void summaryListsInputsThatFailedAfterTheirRetries() throws IOException {
    String script =
        "case {} in flaky) test $PUMPHOUSE_ATTEMPT = 2;; bad*) echo broken >&2; exit 3;; esac";

    Program map =
        CLI.runWithStdin(
            "good\nflaky\nbad\033[31m\n", CLUSTER, "map", "--retries", 1, "--shell", script);

    assertThat(map.readStderr())
        .contains("2 completed, 1 failed", "  bad\\u001b[31m: exit code 3: broken\n")
        .doesNotContain("flaky", "\033");
    assertThat(map.awaitExitCode()).isEqualTo(1);
  }

  @Test
  void stopOnFailureSkipsTheRemainingInputs() throws IOException {
    Path input = CLI.createInputFile("600\n".repeat(100));

    Program map =
        CLI.run(
            CLUSTER,
            "map",
            "--input",
            input,
            "-j",
            1,
            "--timeout",
            "300ms",
            "--stop-on-failure",
            "sleep");

    assertThat(map.readStderr())
        .containsPattern("0 completed, \\d+ failed, \\d\\d not done")
        .contains("300ms");
    assertThat(map.awaitExitCode()).isEqualTo(1);
  }

  @Test
  void outputIsPrintedWhileStdinIsStillOpen() throws IOException {
    try (Program map = CLI.start(CLUSTER, "map", "echo", "got")) {
      try (Writer input = map.getProcess().outputWriter()) {
        input.append("first\n").flush();
        map.awaitOutput("got first");
        input.append("second");
      }

      assertThat(map.awaitSuccess().readStdout()).isEqualTo("got first\ngot second\n");
    }
  }

  @Test
  void closedStdoutEndsTheMapWithoutAnErrorMessage() throws IOException {
    Process map =
        CLI.createCommand(
                CLUSTER, "map", "--input", CLI.createInputFile("y\n".repeat(100_000)), "echo")
            .start();
    try {
      assertThat(map.inputReader().readLine()).isEqualTo("y");

      map.getInputStream().close();

      assertThat(map.getErrorStream()).isEmpty();
      assertThat(map.onExit().join().exitValue()).isEqualTo(141);
    } finally {
      map.destroyForcibly();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"map", "exec --stdin"})
  void closedStandardInputIsReported(String subcommand) {
    ProcessBuilder builder =
        CLI.createCommand(CLUSTER, (Object[]) (subcommand + " cat").split(" "));
    builder.command().addAll(0, List.of("sh", "-c", "exec \"$@\" <&-", "sh"));

    assertRejected(CLI.run(builder), 2, "cannot read");
  }

  @Test
  void truncatedOutputIsReported() throws IOException {
    Program map = CLI.runWithStdin("33000000\n", CLUSTER, "map", "head", "-c", "{}", "/dev/zero");

    assertThat(map.readStdout().length()).isEqualTo(31 << 20);
    assertThat(map.readStderr()).contains("33000000: only the first 31 MiB");
    assertThat(map.awaitExitCode()).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource
  void namedMapResumesAfterASignalAndRerunsFailuresOnRequest(Target target) throws IOException {
    Path input = CLI.createInputFile("done\nfails\nhangs\nlater\n");
    String script =
        "test -e fixed || case {} in fails) exit 1;; hangs) touch hung; sleep 600;; esac; echo {}";
    Function<String, Object[]> createArguments =
        option ->
            new Object[] {
              "map", "--name", "job", "-j", 1, option, "--dir", directory, "--input", input,
              "--shell", script
            };
    try (Program first = CLI.start(target, createArguments.apply("-k"))) {
      Wait.until(
          "the third input to start",
          () -> Files.exists(directory.resolve("hung")) || !first.getProcess().isAlive());
      first.sendSignal("TERM");
      assertThat(first.awaitExitCode()).isEqualTo(130);
      assertThat(first.readStdout()).isEqualTo("done\n");
      assertThat(first.readStderr()).contains("1 completed, 1 failed, 2 not done");
    }
    Files.createFile(directory.resolve("fixed"));

    Program resumed = CLI.run(target, createArguments.apply("-k"));
    assertThat(resumed.readStdout()).isEqualTo("hangs\nlater\n");
    assertThat(resumed.readStderr())
        .contains("3 completed, 1 failed", "fails: in an earlier run, exit code 1");
    assertThat(resumed.awaitExitCode()).isEqualTo(1);

    assertThat(
            CLI.run(target, createArguments.apply("--rerun-failures")).awaitSuccess().readStdout())
        .isEqualTo("fails\n");
    if (target == EMBEDDED) {
      assertThat(CLI.getStateDirectory().resolve("pumphouse/map/job")).isNotEmptyDirectory();
    }
  }

  @Test
  void changedInputIsRejectedUntilTheMapIsRestarted() throws IOException {
    assertThat(
            CLI.runWithStdin("a\nb\n", CLUSTER, "map", "--name", "twice", "-k", "echo")
                .awaitSuccess()
                .readStdout())
        .isEqualTo("a\nb\n");

    assertRejected(
        CLI.runWithStdin("a\nc\n", CLUSTER, "map", "--name", "twice", "echo"), 2, "--restart");

    assertThat(
            CLI.runWithStdin("a\nc\n", CLUSTER, "map", "--name", "twice", "--restart", "-k", "echo")
                .awaitSuccess()
                .readStdout())
        .isEqualTo("a\nc\n");
  }
}
