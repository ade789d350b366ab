package dev.pumphouse.cli.output;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Aligned columns. Every cell is made safe for a terminal, and an empty one shows as "-". */
public final class Table {
  private static final String COLUMN_SEPARATOR = "  ";

  private final List<List<String>> rows = new ArrayList<>();

  /** A table without {@code headings} is a list of labelled values. */
  public Table(String... headings) {
    if (headings.length > 0) {
      rows.add(List.of(headings));
    }
  }

  public void addRow(Object... cells) {
    rows.add(
        Stream.of(cells)
            .map(cell -> TerminalText.escapeLine(cell.toString()))
            .map(text -> text.isEmpty() ? "-" : text)
            .toList());
  }

  /** Returns the table's lines, without a trailing newline. */
  @Override
  public String toString() {
    int columnCount = rows.isEmpty() ? 0 : rows.get(0).size();
    int[] widths = IntStream.range(0, columnCount).map(this::computeColumnWidth).toArray();
    return rows.stream().map(row -> formatRow(row, widths)).collect(Collectors.joining("\n"));
  }

  private int computeColumnWidth(int column) {
    return rows.stream()
        .mapToInt(row -> TerminalText.getDisplayWidth(row.get(column)))
        .max()
        .orElse(0);
  }

  /** Pads every cell but the last to the width of its column. */
  private static String formatRow(List<String> row, int[] widths) {
    return IntStream.range(0, widths.length)
        .mapToObj(
            column ->
                column == widths.length - 1
                    ? row.get(column)
                    : padCell(row.get(column), widths[column]))
        .collect(Collectors.joining(COLUMN_SEPARATOR));
  }

  private static String padCell(String cell, int width) {
    return cell + " ".repeat(width - TerminalText.getDisplayWidth(cell));
  }
}
