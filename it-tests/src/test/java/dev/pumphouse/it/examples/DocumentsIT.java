package dev.pumphouse.it.examples;

import static dev.pumphouse.it.examples.Examples.createExampleCommand;
import static dev.pumphouse.it.examples.Examples.listFileNames;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DocumentsIT {
  @TempDir Path directory;

  @Test
  void runThatIsKilledHalfwayResumesWithOneOutcomePerFile() throws IOException {
    // With one worker the run cannot get past the file that hangs, which is the one in the middle.
    List<Long> workers;
    try (Program first =
        Program.start(
            directory,
            createDocumentsCommand("--samples=60", "--workers=1", "--sabotage", "--timeout=600"))) {
      first.awaitOutput(" 50%");
      workers = Processes.listWorkerPids(first.getProcess().toHandle());
    }
    assertThat(workers).isNotEmpty();
    Processes.awaitExit(workers);
    List<String> firstRunFiles = listFileNames(getTextDirectory());
    assertThat(firstRunFiles).hasSize(27);
    for (String name : firstRunFiles) {
      Files.writeString(getTextDirectory().resolve(name), "from the first run");
    }

    Program second = Program.run(directory, createDocumentsCommand("--samples=60", "--workers=2"));

    second.awaitSuccess();
    assertThat(second.readStdout()).contains("60 files: 56 extracted, 4 failed.");
    assertThat(listFailures(second))
        .satisfiesExactly(
            truncated -> assertThat(truncated).contains("report-00007.pdf", "IOException"),
            outOfMemory -> assertThat(outOfMemory).contains("report-00021.pdf", "CRASH", "heap"),
            notPdf -> assertThat(notPdf).contains("report-00027.pdf", "IOException"),
            locked -> assertThat(locked).contains("report-00047.pdf", "password"));
    assertThat(
            Stream.concat(listFileNames(getTextDirectory()).stream(), listFailures(second).stream())
                .map(line -> line.substring(0, line.indexOf(".pdf") + 4)))
        .containsExactlyInAnyOrderElementsOf(listFileNames(directory.resolve("out/samples")));
    assertThat(firstRunFiles)
        .allSatisfy(
            name -> assertThat(getTextDirectory().resolve(name)).hasContent("from the first run"));
    assertThat(getTextDirectory().resolve("report-00031.pdf.txt"))
        .content()
        .startsWith("Report 31, page 1");
  }

  @Test
  void filesThatHangOrExhaustTheHeapAreReportedAndAffectNoOthers() throws IOException {
    Program run =
        Program.run(
            directory,
            createDocumentsCommand("--samples=6", "--workers=2", "--sabotage", "--timeout=6"));

    run.awaitSuccess();
    assertThat(listFailures(run))
        .satisfiesExactly(
            outOfMemory -> assertThat(outOfMemory).contains("report-00003.pdf", "CRASH", "heap"),
            hanging ->
                assertThat(hanging)
                    .contains("report-00004.pdf", "TIMEOUT", "FaultInjector.injectFault"));
    assertThat(listFileNames(getTextDirectory())).hasSize(4);
  }

  @Test
  void comparisonRunsBothPoolsOnTheSameDirectory() {
    Program run =
        Program.run(
            directory,
            createExampleCommand(
                "compare", "--samples=3", "--workers=2", "--out", directory.resolve("out")));

    run.awaitSuccess();
    assertThat(run.readStdout())
        .contains("3 files: 3 extracted, 0 failed.")
        .containsPattern("thread pool [\\d.]+ s, Pumphouse [\\d.]+ s, ratio [\\d.]+");
  }

  @Test
  void missingDirectoryIsRejectedInOneLine() {
    Program run =
        Program.run(directory, createDocumentsCommand(directory.resolve("missing").toString()));

    assertThat(run.awaitExitCode()).isEqualTo(2);
    assertThat(run.readStderr().lines())
        .containsExactly("example: " + directory.resolve("missing") + " is not a directory");
  }

  private ProcessBuilder createDocumentsCommand(String... options) {
    ProcessBuilder builder = createExampleCommand("documents", "--out", directory.resolve("out"));
    builder.command().addAll(List.of(options));
    return builder;
  }

  private Path getTextDirectory() {
    return directory.resolve("out/text");
  }

  private static List<String> listFailures(Program run) {
    return run.readStdout().lines().filter(line -> line.startsWith("report-")).toList();
  }
}
