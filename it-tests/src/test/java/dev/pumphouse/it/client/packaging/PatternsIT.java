package dev.pumphouse.it.client.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the snippets of docs/patterns.md, and compares their output with their "prints:" comments.
 */
class PatternsIT {
  private static final Pattern SNIPPET = Pattern.compile("(?s)```java\n(.*?)```");
  private static final Pattern EXPECTED_OUTPUT_COMMENT = Pattern.compile("// prints: (.*)");
  private static final String PROGRAM_TEMPLATE =
      """
      import dev.pumphouse.client.*;
      import dev.pumphouse.task.*;
      import java.io.*;
      import java.nio.file.*;
      import java.time.*;
      import java.util.*;
      import java.util.concurrent.*;
      import java.util.regex.*;
      import java.util.stream.*;

      public class Patterns {
        static Pumphouse house;

        public static void main(String[] arguments) throws Exception {
          try (Pumphouse shared = Pumphouse.builder().embedded()) {
            house = shared;
            %s
          }
        }
      }
      """;

  @Test
  void snippetsPrintTheirDocumentedOutput(@TempDir Path directory) throws IOException {
    String page = Files.readString(Program.ROOT.resolve("docs/patterns.md"));
    String blocks =
        SNIPPET
            .matcher(page)
            .results()
            .map(snippet -> "{\n" + snippet.group(1) + "}\n")
            .collect(Collectors.joining());
    List<String> expectedLines =
        EXPECTED_OUTPUT_COMMENT.matcher(page).results().map(line -> line.group(1)).toList();
    Files.writeString(directory.resolve("Patterns.java"), PROGRAM_TEMPLATE.formatted(blocks));

    ProcessBuilder java =
        new ProcessBuilder(
            Program.JAVA,
            Program.C1_ONLY_OPTION,
            "-cp",
            ClassPaths.getApplicationClassPath(),
            "Patterns.java");
    Program program = Program.run(directory, java.directory(directory.toFile()));

    assertThat(program.readStdout().lines())
        .as(program.readStderr())
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(expectedLines);
    assertThat(program.awaitExitCode()).isZero();
  }
}
