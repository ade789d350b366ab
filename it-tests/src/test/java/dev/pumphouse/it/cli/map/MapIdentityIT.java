package dev.pumphouse.it.cli.map;

import static dev.pumphouse.it.cli.CliExtension.Target.CLUSTER;
import static dev.pumphouse.it.cli.CliExtension.Target.EMBEDDED;
import static dev.pumphouse.it.cli.CliExtension.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.cli.CliExtension;
import dev.pumphouse.it.cli.CliExtension.Target;
import dev.pumphouse.it.support.Program;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** What must be equal for a named map to resume. */
@Execution(ExecutionMode.CONCURRENT)
class MapIdentityIT {
  @RegisterExtension static final CliExtension CLI = new CliExtension();

  @TempDir Path directory;

  private static Program runInDirectory(
      Path workingDirectory, Target target, String input, String arguments) throws IOException {
    return CLI.run(
        CLI.createCommand(target, (Object[]) arguments.split(" "))
            .directory(workingDirectory.toFile())
            .redirectInput(CLI.createInputFile(input).toFile()));
  }

  @Test
  void anotherWorkingDirectoryIsRejected() throws IOException {
    Path january = Files.createDirectory(directory.resolve("jan"));
    Path february = Files.createDirectory(directory.resolve("feb"));
    Path link = Files.createSymbolicLink(directory.resolve("current"), january);
    String map = "map --name pack echo";
    assertThat(runInDirectory(january, EMBEDDED, "a\n", map).awaitSuccess().readStdout())
        .isEqualTo("a\n");

    assertRejected(
        runInDirectory(february, EMBEDDED, "a\n", map), 2, "the working directory has changed");

    assertThat(runInDirectory(link, EMBEDDED, "a\nb\n", map).awaitSuccess().readStdout())
        .isEqualTo("b\n");
  }

  /** Release 0.1.0 wrote the store, with these arguments and the inputs "a" and "b". */
  @Test
  void batchOfTheFirstReleaseResumesAndThenKeepsItsParameters() throws IOException {
    try (InputStream store =
        new GZIPInputStream(getClass().getResourceAsStream("named-map-0.1.0.db.gz"))) {
      Files.copy(store, directory.resolve("pumphouse.db"));
    }
    String script = "f() { echo \"$1\"; }; set -e; f \"$TAG:{}:\"'{}' # note";
    Function<String, Object[]> createArguments =
        variable ->
            new Object[] {
              "map", "--name", "old", "--data", directory, "-e", variable, "--shell", script
            };

    assertThat(
            CLI.runWithStdin("a\nb\nc\n", EMBEDDED, createArguments.apply("TAG=x"))
                .awaitSuccess()
                .readStdout())
        .isEqualTo("x:c:c\n");

    assertRejected(
        CLI.runWithStdin("a\nb\nc\n", EMBEDDED, createArguments.apply("TAG=y")),
        2,
        "--env TAG has changed");
  }

  @Test
  void everyDifferenceIsNamedWithoutItsValue() throws IOException {
    String map = "map --name deploy ";
    String first = map + "-e TARGET=secret1 -e OLD=1 -e SAME=1 echo";
    assertThat(runInDirectory(directory, CLUSTER, "a\n", first).awaitSuccess().readStdout())
        .isEqualTo("a\n");

    Program changed =
        runInDirectory(
            directory,
            CLUSTER,
            "a\n",
            map + "-e TARGET=secret2 -e SAME=1 --dir / --grace 1s --label disk=ssd --shell ls");

    assertRejected(
        changed,
        2,
        "--dir was added, --env OLD was removed, --env TARGET has changed, --grace was added,"
            + " --label was added, --shell was added, the command has changed.");
    assertThat(changed.readStderr()).contains("--restart").doesNotContain("secret");
    // With a ticket, the commands do not run in the client's working directory.
    String equivalent = map + "-j 1 --timeout 1m -e SAME=1 -e OLD=1 -e TARGET=secret1 echo";
    assertThat(
            runInDirectory(Path.of("/"), CLUSTER, "a\nb\n", equivalent).awaitSuccess().readStdout())
        .isEqualTo("b\n");
    assertThat(
            runInDirectory(directory, CLUSTER, "a\n", map + "--restart echo new")
                .awaitSuccess()
                .readStdout())
        .isEqualTo("new a\n");
  }
}
