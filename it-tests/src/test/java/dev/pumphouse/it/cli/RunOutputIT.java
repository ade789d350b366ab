package dev.pumphouse.it.cli;

import static dev.pumphouse.it.cli.CliExtension.Target.CLUSTER;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.it.cli.CliExtension.Target;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A script's output reaches {@code pumphouse run} byte for byte. */
@Execution(ExecutionMode.CONCURRENT)
class RunOutputIT {
  @RegisterExtension static final CliExtension CLI = new CliExtension();

  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource
  void bytesOfTheScriptAndItsChildrenArriveInOrder(Target target) throws IOException {
    Path script =
        CLI.createInputFile(
            """
            System.out.write(0xff);
            System.out.print("a\\r\\n" + "x".repeat(20_000) + "\\n");
            System.err.print("1");
            new ProcessBuilder("sh", "-c", "printf b; printf c >/dev/stdout; printf 2 >/dev/stderr")
                .inheritIO().start().waitFor();
            new java.io.FileOutputStream(java.io.FileDescriptor.out).write('d');
            System.out.print("e");
            System.err.write(0xfe);
            """);
    Path stdout = directory.resolve("stdout");
    Path stderr = directory.resolve("stderr");

    Process run =
        CLI.createCommand(target, "run", script)
            .redirectOutput(stdout.toFile())
            .redirectError(stderr.toFile())
            .start();

    assertThat(run.onExit().join().exitValue()).isZero();
    assertThat(Files.readString(stderr, ISO_8859_1)).isEqualTo("12\u00fe");
    assertThat(Files.readString(stdout, ISO_8859_1))
        .isEqualTo("\u00ffa\r\n" + "x".repeat(20_000) + "\nbcde");
  }

  @Test
  void slowReaderReceivesEveryLineAndNoTruncationMarker() throws IOException {
    Path script =
        CLI.createInputFile(
            """
            for (int i = 0; i < 20_000; i++) System.out.println("0".repeat(1000) + i);
            runtime.log("done");
            """);
    Path stderr = directory.resolve("stderr");
    Process run = CLI.createCommand(CLUSTER, "run", script).redirectError(stderr.toFile()).start();
    try {
      Wait.until("the stdout pipe to fill", () -> run.getInputStream().available() >= 32_768);

      assertThat(run.inputReader().lines().map(Integer::valueOf).toList())
          .isEqualTo(IntStream.range(0, 20_000).boxed().toList());
      assertThat(run.onExit().join().exitValue()).isZero();
      assertThat(stderr).hasContent("INFO done");
    } finally {
      run.destroyForcibly();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "System.exit(3), exited with code 3",
    "Runtime.getRuntime().halt(4), exited with code 4",
    "Thread.sleep(600_000), timeout of 3s"
  })
  void partialLineArrivesBeforeTheFailure(String statement, String reason) throws IOException {
    String script = "System.out.print(\"partial\"); " + statement + ";";

    Program run = CLI.runWithStdin(script, CLUSTER, "run", "--timeout", "3s", "-");

    assertThat(run.readStdout()).isEqualTo("partial");
    assertThat(run.readStderr()).contains(reason).doesNotContain("partial");
    assertThat(run.awaitExitCode()).isEqualTo(1);
  }

  @Test
  void resultStartsOnItsOwnLine() throws IOException {
    Program run = CLI.runWithStdin("System.out.print(\"a\"); return 1;", CLUSTER, "run", "-");

    assertThat(run.awaitSuccess().readStdout()).isEqualTo("a\n1\n");
  }

  @Test
  void outputOfAShutdownHookArrivesBeforeTheResult() throws IOException {
    String script =
        """
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        return 1;
        """;

    Program run = CLI.runWithStdin(script, CLUSTER, "run", "-");

    assertThat(run.awaitSuccess().readStdout()).isEqualTo("hook\n1\n");
  }

  @Test
  void streamedLinesAreAlsoInTheTasksLog() {
    ByteArrayOutputStream streamed = new ByteArrayOutputStream();
    try (Pumphouse house = CLI.getCluster().connect(ClusterMode.builder())) {
      TaskHandle<Object> task =
          house.runScript(
              "System.out.print(\"one\\ntwo\");",
              "print",
              TaskOptions.defaults(),
              (stderr, offset, data) -> streamed.writeBytes(data));
      task.await();

      assertThat(streamed.toString(ISO_8859_1)).isEqualTo("one\ntwo");
      assertThat(CLI.run(CLUSTER, "logs", task.id()).awaitSuccess().readStdout())
          .contains("one\n", "two\n");
    }
  }
}
