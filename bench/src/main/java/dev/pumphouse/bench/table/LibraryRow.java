package dev.pumphouse.bench.table;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.pumphouse.bench.harness.Testbed;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A workload of bench/libraries, timed as whole processes. Pumphouse runs it twice: on an empty
 * cache, and on the cache that the first run left. Minimum ratios apply to the first run.
 *
 * @param name the workload's name in bench/libraries/run, which also defines the runners
 * @param figures the times of each run that the table shows
 */
public record LibraryRow(
    String name, String runner, List<Figure> figures, List<Baseline> baselines) {
  private static final String THREADS = "Two threads";

  /** One time of a run. {@code phase} is {@link LibraryRun#TOTAL} or an operation's name. */
  record Figure(String title, String phase) {}

  /**
   * Another runner of the same workload.
   *
   * @param minRatio the minimum acceptable ratio in Pumphouse's favour; 0 if there is none
   */
  record Baseline(String name, String runner, double minRatio) {}

  private LibraryRow(String name, String runner, String title, Baseline... baselines) {
    this(name, runner, List.of(new Figure(title, LibraryRun.TOTAL)), List.of(baselines));
  }

  public static List<LibraryRow> listRows() {
    Baseline crunchingThreads = new Baseline(THREADS, "threads", 0.85);
    Baseline threads = new Baseline(THREADS, "threads", 0);
    return List.of(
        new LibraryRow(
            "tika",
            "reused",
            "Tika's test documents, reused workers",
            new Baseline("Tika's PipesParser", "pipes", 1.5),
            new Baseline(THREADS, "threads", 0.9)),
        new LibraryRow(
            "tika-tenfold",
            "reused",
            "The documents ten times over",
            new Baseline("Release 0.1.0", "release", 1)),
        new LibraryRow(
            "tika-sample",
            "fresh",
            "Every 12th document, a fresh JVM for each",
            new Baseline("A java command for each", "java", 2)),
        new LibraryRow("crunch-many", "reused", "Number crunching, many tasks", crunchingThreads),
        new LibraryRow(
            "crunch-long", "reused", "Number crunching, one long task", crunchingThreads),
        new LibraryRow(
            "tika-then-crunch",
            "reused",
            List.of(
                new Figure("Parsing, then number crunching", LibraryRun.TOTAL),
                new Figure("The crunching phase alone", "CRUNCH")),
            List.of(crunchingThreads)),
        new LibraryRow("javac", "reused", "Compiling with javac", threads),
        new LibraryRow("poi", "reused", "Writing spreadsheets with POI", threads));
  }

  /** Prints the medians of {@code runCount} runs. If {@code alone}, no baseline runs. */
  public void measure(Table table, boolean alone, int runCount)
      throws IOException, InterruptedException {
    List<Baseline> measuredBaselines = alone ? List.of() : baselines;
    List<LibraryRun> firstRuns = new ArrayList<>();
    List<LibraryRun> laterRuns = new ArrayList<>();
    ListMultimap<Baseline, LibraryRun> baselineRuns = ArrayListMultimap.create();
    for (int run = 0; run < runCount; run++) {
      try (Testbed testbed = new Testbed()) {
        Path cache = testbed.directory.resolve("cache");
        LibraryRun firstRun = LibraryRun.execute(name, runner, cache);
        firstRuns.add(firstRun);
        // The baselines run in between, so that both of Pumphouse's runs are close to them in time.
        for (Baseline baseline : measuredBaselines) {
          LibraryRun baselineRun =
              LibraryRun.execute(
                  name, baseline.runner(), testbed.directory.resolve("baseline-cache"));
          firstRun.checkSameResults(baselineRun);
          baselineRuns.put(baseline, baselineRun);
        }
        LibraryRun laterRun = LibraryRun.execute(name, runner, cache);
        firstRun.checkSameResults(laterRun);
        laterRuns.add(laterRun);
      }
    }
    for (Figure figure : figures) {
      for (boolean isFirstRun : List.of(true, false)) {
        table.printRow(
            figure.title() + (isFirstRun ? ": first run" : ": later run"),
            "s",
            listSeconds(isFirstRun ? firstRuns : laterRuns, figure),
            measuredBaselines.stream()
                .map(
                    baseline ->
                        new Table.Comparison(
                            baseline.name(),
                            listSeconds(baselineRuns.get(baseline), figure),
                            isFirstRun ? baseline.minRatio() : 0))
                .toList());
      }
    }
  }

  private static List<Double> listSeconds(List<LibraryRun> runs, Figure figure) {
    return runs.stream().map(run -> run.getSeconds(figure.phase())).toList();
  }
}
