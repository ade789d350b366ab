package dev.pumphouse.bench;

import dev.pumphouse.bench.chaos.ChaosTrial;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.bench.table.LibraryRow;
import dev.pumphouse.bench.table.Row;
import dev.pumphouse.bench.table.Table;
import dev.pumphouse.bench.trials.CapacityTrials;
import dev.pumphouse.bench.trials.MemoryTrials;
import dev.pumphouse.bench.trials.ScaleTrial;
import dev.pumphouse.bench.trials.ScheduleTrial;
import dev.pumphouse.bench.trials.TakeoverTrial;
import dev.pumphouse.bench.trials.UploadTrial;
import dev.pumphouse.bench.trials.WideTrial;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The entry point of bin/bench. */
public final class Bench {
  private static final String ALONE = "--alone";
  private static final String QUICK = "--quick";
  private static final String THRICE = "--thrice";

  private Bench() {}

  @FunctionalInterface
  interface Trial {
    void run() throws Exception;
  }

  private static Map<String, Trial> listTrials() {
    Map<String, Trial> trials = new LinkedHashMap<>();
    trials.put("chaos", ChaosTrial::run);
    trials.put("million", CapacityTrials::runMillion);
    trials.put("long-map", CapacityTrials::runLongMap);
    trials.put("unread", CapacityTrials::runUnread);
    trials.put("small-heaps", MemoryTrials::run);
    trials.put("schedules", ScheduleTrial::run);
    trials.put("takeover", TakeoverTrial::run);
    trials.put("scale", ScaleTrial::run);
    trials.put("wide", WideTrial::run);
    trials.put("uploads", UploadTrial::run);
    return trials;
  }

  public static void main(String[] args) throws Exception {
    Set<String> arguments = new LinkedHashSet<>(List.of(args));
    boolean alone = arguments.remove(ALONE);
    int runCount = arguments.remove(THRICE) ? 3 : 1;
    System.setProperty(Timing.QUICK_PROPERTY, Boolean.toString(arguments.remove(QUICK)));
    List<String> rowNames =
        Stream.concat(
                LibraryRow.listRows().stream().map(LibraryRow::name),
                Row.listRows().stream().map(Row::name))
            .toList();
    if (!arguments.stream()
        .allMatch(argument -> rowNames.contains(argument) || listTrials().containsKey(argument))) {
      System.out.printf(
          """
          usage: bin/bench [--alone] [--quick] [--thrice] [NAME...]
          With no name it runs every row of the table, beside the peers.
            --alone   leave the peers out
            --quick   warm up for a third of the time
            --thrice  give the median of three runs, for each pair that has a ratio to reach
          Rows:   %s
          Trials: %s
          BENCH_PROPERTIES may have these system properties:
            -Dbench.sample=N  give the rows with real libraries only every Nth input
            -Dbench.faults=N  inject N faults in chaos (default 1,000)
            -Dbench.store=S   run chaos on one store only: sqlite or postgresql
            -Dbench.seed=N    repeat the plan of faults of an earlier chaos run
          """,
          String.join(" ", rowNames), String.join(" ", listTrials().keySet()));
      System.exit(arguments.contains("--help") ? 0 : 2);
    }
    Table table = new Table();
    for (LibraryRow row : LibraryRow.listRows()) {
      if (arguments.isEmpty() || arguments.contains(row.name())) {
        row.measure(table, alone, runCount);
      }
    }
    for (Row row : Row.listRows()) {
      if (arguments.isEmpty() || arguments.contains(row.name())) {
        row.measure(table, alone, runCount);
      }
    }
    for (Map.Entry<String, Trial> trial : listTrials().entrySet()) {
      if (arguments.contains(trial.getKey())) {
        trial.getValue().run();
      }
    }
    System.exit(table.areTargetsMet() ? 0 : 1);
  }
}
