package dev.pumphouse.bench.table;

import com.google.common.math.Quantiles;
import dev.pumphouse.bench.harness.Timing;
import java.util.List;

/** Prints the table as Markdown, and records whether every row reached its minimum ratios. */
public final class Table {
  private boolean headerPrinted;
  private boolean targetsMet = true;

  /**
   * A baseline's values in one row.
   *
   * @param minRatio the minimum acceptable ratio in Pumphouse's favour; 0 if there is none
   */
  record Comparison(String baselineName, List<Double> values, double minRatio) {}

  public boolean areTargetsMet() {
    return targetsMet;
  }

  /** Prints the medians, with a line for each of {@code comparisons}. */
  void printRow(
      String title, String unit, List<Double> pumphouseValues, List<Comparison> comparisons) {
    if (!headerPrinted) {
      System.out.println("| Workload | Pumphouse | Beside | Its figure | Ratio | Must reach |");
      System.out.println("|---|--:|---|--:|--:|--:|");
      headerPrinted = true;
    }
    double pumphouseValue = Quantiles.median().compute(pumphouseValues);
    String rowPrefix = "| " + title + " | " + Timing.formatValue(pumphouseValue, unit);
    if (comparisons.isEmpty()) {
      System.out.println(rowPrefix + " | | | | |");
    }
    for (Comparison comparison : comparisons) {
      double baselineValue = Quantiles.median().compute(comparison.values());
      // A ratio above 1 is in Pumphouse's favour.
      double ratio =
          unit.endsWith("/s") ? pumphouseValue / baselineValue : baselineValue / pumphouseValue;
      boolean targetMet = ratio >= comparison.minRatio();
      targetsMet &= targetMet;
      System.out.printf(
          "%s | %s | %s | %s | %s%s |%n",
          rowPrefix,
          comparison.baselineName(),
          Timing.formatValue(baselineValue, unit),
          Timing.formatValue(ratio, "x"),
          comparison.minRatio() == 0 ? "" : Timing.formatValue(comparison.minRatio(), "x"),
          targetMet ? "" : " **missed**");
      rowPrefix = "| |";
    }
  }
}
