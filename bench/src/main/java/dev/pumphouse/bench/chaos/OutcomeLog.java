package dev.pumphouse.bench.chaos;

import static java.nio.file.StandardOpenOption.APPEND;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.common.util.FileOperations;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** The files that the trial shares with its client: the delivered outcomes, and when to stop. */
final class OutcomeLog {
  static final int BATCH_SIZE = 5000;

  /** Divides the page size, so that SIGKILL cannot interrupt the write of a line. */
  private static final int LINE_BYTES = 64;

  private final Path outcomesFile;
  private final Path batchCountFile;

  OutcomeLog(Path directory) throws IOException {
    outcomesFile = directory.resolve("outcomes");
    batchCountFile = directory.resolve("batch-count");
    if (!Files.exists(outcomesFile)) {
      Files.createFile(outcomesFile);
    }
  }

  void appendOutcome(Outcome<Long, Long> outcome) throws IOException {
    String line =
        outcome.input()
            + " "
            + outcome.taskId()
            + " "
            + outcome.state()
            + " "
            + outcome.resultOrNull();
    Files.writeString(outcomesFile, Strings.padEnd(line, LINE_BYTES - 1, ' ') + "\n", APPEND);
  }

  /** Counts an outcome that was delivered again as another. */
  long countOutcomes() throws IOException {
    return Files.size(outcomesFile) / LINE_BYTES;
  }

  /** Returns the index of the last outcome's batch, or 0. */
  long readCurrentBatch() throws IOException {
    long outcomeCount = countOutcomes();
    if (outcomeCount == 0) {
      return 0;
    }
    try (RandomAccessFile file = new RandomAccessFile(outcomesFile.toFile(), "r")) {
      file.seek((outcomeCount - 1) * LINE_BYTES);
      return Long.parseLong(splitFields(file.readLine()).get(0)) / BATCH_SIZE;
    }
  }

  /** Returns how many batches to run, which is unlimited until {@link #limitBatchCount}. */
  long readBatchCount() throws IOException {
    return Files.exists(batchCountFile)
        ? Long.parseLong(Files.readString(batchCountFile))
        : Long.MAX_VALUE;
  }

  /** Makes the client exit after the next batch, which it may have submitted already. */
  void limitBatchCount() throws IOException {
    String batchCount = Long.toString(readCurrentBatch() + 2);
    FileOperations.replaceAtomically(
        batchCountFile, partial -> Files.writeString(partial, batchCount));
  }

  /**
   * Checks that each input has one right outcome, and returns a summary. A client that is killed
   * leaves outcomes unacknowledged, so identical lines may repeat.
   */
  String checkOutcomes() throws IOException {
    Map<Long, String> linesByInput = new HashMap<>();
    List<String> lines = Files.readAllLines(outcomesFile);
    for (String line : lines) {
      List<String> fields = splitFields(line);
      long input = Long.parseLong(fields.get(0));
      Checks.checkState(
          fields.get(2).equals("COMPLETED") && fields.get(3).equals(Long.toString(input * input)),
          "a wrong outcome: " + line);
      String earlier = linesByInput.put(input, line);
      Checks.checkState(
          earlier == null || earlier.equals(line), "two outcomes: " + earlier + " and " + line);
    }
    long inputCount = readBatchCount() * BATCH_SIZE;
    long missingCount =
        LongStream.range(0, inputCount).filter(input -> !linesByInput.containsKey(input)).count();
    Checks.checkState(missingCount == 0, missingCount + " inputs have no outcome");
    return "%,d inputs with one right outcome each (%,d delivered again after a client's death)"
        .formatted(linesByInput.size(), lines.size() - linesByInput.size());
  }

  private static List<String> splitFields(String line) {
    return Splitter.on(' ').splitToList(line);
  }
}
