package dev.pumphouse.bench.table;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Testbed;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** What one run of bench/libraries/run reported. */
record LibraryRun(String runner, List<Result> results, Map<String, Double> secondsByPhase) {
  /** The phase from the process's launch to its exit. */
  static final String TOTAL = "total";

  private static final String SAMPLE_PROPERTY = "bench.sample";

  /** {@code value} is "output" with a length and a checksum, or "failure" with a class name. */
  record Result(String input, String value) {
    boolean hasOutput() {
      return value.startsWith("output ");
    }
  }

  static LibraryRun execute(String workload, String runner, Path cacheDirectory)
      throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(
            Testbed.ROOT.resolve("bench/libraries/run").toString(),
            workload,
            runner,
            System.getProperty(SAMPLE_PROPERTY, "1"));
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("BENCH_CACHE", cacheDirectory.toAbsolutePath().toString());
    List<Result> results = new ArrayList<>();
    Map<String, Double> secondsByPhase = new LinkedHashMap<>();
    for (String line : Testbed.runAndReadOutput(builder).lines().toList()) {
      List<String> fields = Splitter.on('\t').splitToList(line);
      switch (fields.get(0)) {
        case "result" -> results.add(new Result(fields.get(1), fields.get(2)));
        case "seconds" -> secondsByPhase.put(fields.get(1), Double.valueOf(fields.get(2)));
        default -> {} // A library's own output.
      }
    }
    long outputCount = results.stream().filter(Result::hasOutput).count();
    System.err.printf(
        "%s, %s: %d of %d inputs gave output; seconds: %s%n",
        workload, runner, outputCount, results.size(), secondsByPhase);
    // Some of the documents are corrupt or encrypted on purpose.
    Checks.checkState(outputCount > results.size() / 2, "at least half of the inputs failed");
    return new LibraryRun(runner, results, secondsByPhase);
  }

  double getSeconds(String phase) {
    return requireNonNull(secondsByPhase.get(phase), phase);
  }

  void checkSameResults(LibraryRun other) {
    String runners = "runners " + runner + " and " + other.runner;
    Checks.checkState(
        results.size() == other.results.size(), runners + " have different result counts");
    List<String> differences =
        IntStream.range(0, results.size())
            .filter(index -> !results.get(index).equals(other.results.get(index)))
            .mapToObj(index -> results.get(index) + " and " + other.results.get(index))
            .toList();
    Checks.checkState(
        differences.isEmpty(), runners + " disagree:\n" + String.join("\n", differences));
  }
}
