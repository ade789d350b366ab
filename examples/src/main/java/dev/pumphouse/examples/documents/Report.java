package dev.pumphouse.examples.documents;

import dev.pumphouse.client.BatchCounts;
import dev.pumphouse.client.TaskError;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/** Shows progress on standard error, and at the end which files failed and why. */
final class Report {
  private final TextExtractor extractor;
  private final Map<Path, TaskError> failures = new TreeMap<>();
  private int tenthsShown;

  Report(TextExtractor extractor) {
    this.extractor = extractor;
  }

  void recordFailure(Path file, TaskError error) {
    failures.put(extractor.sourceDirectory().relativize(file), error);
  }

  void printProgress(BatchCounts counts) {
    if (counts.percent() / 10 > tenthsShown) {
      tenthsShown = counts.percent() / 10;
      System.err.printf("%3d%%  %d files%n", counts.percent(), counts.ended());
    }
  }

  void printSummary(BatchCounts counts) {
    failures.forEach(
        (file, error) ->
            System.out.println(
                replaceControlCharacters("%s  %-9s  %s".formatted(file, error.kind(), error))));
    System.out.printf(
        "%d files: %d extracted, %d failed. Earlier runs had finished %d. The texts are in %s%n",
        counts.ended(),
        counts.completed(),
        counts.failed(),
        counts.skipped(),
        extractor.textDirectory());
  }

  /**
   * A file's name, or its content quoted in an error, must not send control sequences to the
   * terminal.
   */
  private static String replaceControlCharacters(String line) {
    return line.replaceAll("\\p{Cc}", " ");
  }
}
