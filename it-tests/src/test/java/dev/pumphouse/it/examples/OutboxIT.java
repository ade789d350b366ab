package dev.pumphouse.it.examples;

import static dev.pumphouse.it.examples.Examples.createExampleCommand;
import static dev.pumphouse.it.examples.Examples.listFileNames;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.support.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutboxIT {
  @TempDir Path directory;

  @Test
  void scheduledAndTriggeredRunsDrainTheOutboxWithTheCurrentRelease() throws IOException {
    Path out = directory.resolve("post office");

    Program run =
        Program.run(directory, createExampleCommand("outbox", "--period=3", "--out", out));

    run.awaitSuccess();
    assertThat(run.readStderr()).isEmpty();
    assertThat(listFileNames(out.resolve("outbox"))).isEmpty();
    assertThat(listFileNames(out.resolve("sent")))
        .containsExactly("newsletter", "password-reset", "receipt");
    List<String> scheduleRuns =
        run.readStdout()
            .lines()
            .filter(line -> line.contains("COMPLETED"))
            .map(line -> line.replaceAll(" +", " "))
            .toList();
    // On a slow host, additional due runs occur, and may send a message before the triggered run
    // does.
    assertThat(
            scheduleRuns.stream()
                .map(line -> line.replaceAll("\\S+ (\\w+) COMPLETED (\\S+).*", "$1 $2")))
        .containsSubsequence("TRIGGER releases/v1", "DUE releases/v2", "TRIGGER releases/v1");
    assertThat(String.join("\n", scheduleRuns))
        .containsOnlyOnce("releases/v1 v1 sent password-reset")
        .containsPattern("DUE COMPLETED releases/(v\\d) \\1 sent newsletter")
        .containsPattern("releases/(v\\d) \\1 sent receipt");
  }
}
