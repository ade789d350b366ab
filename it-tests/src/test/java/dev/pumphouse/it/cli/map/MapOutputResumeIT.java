package dev.pumphouse.it.cli.map;

import static dev.pumphouse.it.cli.CliExtension.Target.CLUSTER;
import static dev.pumphouse.it.cli.CliExtension.Target.EMBEDDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.cli.CliExtension;
import dev.pumphouse.it.cli.CliExtension.Target;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A named map prints every output at least once, however an earlier run ended. */
@Execution(ExecutionMode.CONCURRENT)
class MapOutputResumeIT {
  @RegisterExtension static final CliExtension CLI = new CliExtension();

  @TempDir Path directory;

  private ProcessBuilder createMapCommand(
      Target target, String input, String script, String... options) throws IOException {
    ProcessBuilder builder =
        CLI.createCommand(
            target, "map", "--name", directory.getFileName(), "--dir", directory, "-j", 2);
    builder.command().addAll(List.of(options));
    builder.command().addAll(List.of("--shell", script));
    return builder.redirectInput(CLI.createInputFile(input).toFile());
  }

  @ParameterizedTest
  @EnumSource
  void outputsAfterAClosedPipeArePrintedByTheNextRun(Target target) throws IOException {
    // When writing output 2 fails, 3 has completed, 4 is running and 6 is queued.
    String script =
        "test -e resumed || case {} in 2) until test -e closed -a -e started; do sleep 0.05; done;;"
            + " 4|5|6) touch started; sleep 600;; esac; echo {}";
    ProcessBuilder map = createMapCommand(target, "1\n2\n3\n4\n5\n6\n", script, "-k");
    Process first = map.start();
    try {
      assertThat(first.inputReader().readLine()).isEqualTo("1");
      first.getInputStream().close();
      Files.createFile(directory.resolve("closed"));
      assertThat(first.onExit().join().exitValue()).isEqualTo(141);
    } finally {
      first.destroyForcibly();
    }
    Files.createFile(directory.resolve("resumed"));

    assertThat(CLI.run(map).awaitSuccess().readStdout()).isEqualTo("2\n3\n4\n5\n6\n");
  }

  @Test
  void outputsAfterAFullDiskArePrintedByTheNextRun() throws IOException {
    ProcessBuilder map = createMapCommand(EMBEDDED, "1\n2\n3\n4\n", "echo");
    Process first = map.redirectOutput(new File("/dev/full")).start();
    assertThat(first.errorReader().lines()).singleElement().asString().contains("cannot write");
    assertThat(first.onExit().join().exitValue()).isEqualTo(1);

    assertThat(CLI.run(map).awaitSuccess().readStdout().lines())
        .containsExactlyInAnyOrder("1", "2", "3", "4");
  }

  @Test
  void outputThatWasBeingWrittenAtAKillIsPrintedAgain() throws IOException {
    // The output is larger than a pipe's buffer.
    ProcessBuilder map = createMapCommand(EMBEDDED, "2000000\n", "head -c {} /dev/zero");
    Process first = map.start();
    try {
      assertThat(first.getInputStream().read()).isZero();
    } finally {
      first.toHandle().destroyForcibly();
    }
    assertThat(first.onExit().join().exitValue()).isEqualTo(137);

    assertThat(CLI.run(map).awaitSuccess().readStdout().length()).isEqualTo(2_000_000);
  }

  @Test
  void truncatedOutputStaysAFailureUntilItsInputIsRerun() throws IOException {
    String script = "test -e shorter || head -c 33000000 /dev/zero; echo";
    Program first = CLI.run(createMapCommand(CLUSTER, "big\n", script));
    assertThat(first.readStderr()).contains("0 completed, 1 failed", "big: only the first 31 MiB");
    assertThat(first.awaitExitCode()).isEqualTo(1);
    Files.createFile(directory.resolve("shorter"));

    Program resumed = CLI.run(createMapCommand(CLUSTER, "big\n", script));
    assertThat(resumed.readStderr()).contains("big: in an earlier run, only the first 31 MiB");
    assertThat(resumed.awaitExitCode()).isEqualTo(1);

    assertThat(
            CLI.run(createMapCommand(CLUSTER, "big\n", script, "--rerun-failures"))
                .awaitSuccess()
                .readStdout())
        .isEqualTo("big\n");
  }

  @Test
  void oneResumeRerunsTheCommandsThatWereLostWithAKilledMap() throws IOException {
    String script = "test -e resumed || { touch started{}; sleep 600; }; echo {}";
    try (Program first = Program.start(directory, createMapCommand(EMBEDDED, "1\n2\n", script))) {
      Wait.until(
          "both commands to start",
          () ->
              Files.exists(directory.resolve("started1"))
                  && Files.exists(directory.resolve("started2")));
      List<Long> descendantPids = first.listDescendantPids();
      first.sendSignal("KILL");
      Processes.awaitExit(List.of(first.getPid()));
      Processes.awaitExit(descendantPids);
    }
    Files.createFile(directory.resolve("resumed"));

    ProcessBuilder resume = createMapCommand(EMBEDDED, "1\n2\n", script, "-k", "--rerun-failures");
    assertThat(CLI.run(resume).awaitSuccess().readStdout()).isEqualTo("1\n2\n");
  }
}
