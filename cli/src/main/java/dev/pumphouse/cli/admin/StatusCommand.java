package dev.pumphouse.cli.admin;

import dev.pumphouse.cli.output.JsonViews;
import dev.pumphouse.cli.output.Table;
import dev.pumphouse.cli.output.Tables;
import dev.pumphouse.proto.ClusterStatus;
import java.util.List;
import java.util.function.Function;
import picocli.CommandLine.Command;

@Command(name = "status", header = "Show a summary of the cluster.")
public final class StatusCommand extends AdminCommand {
  private static final int MAX_ROWS = 20;

  @Override
  protected int run() {
    ClusterStatus status = fetchStatus();
    return printResponse(
        () -> JsonViews.toJson(status),
        () ->
            Tables.formatOverview(status)
                + formatSection(status.getAgentsList(), Tables::formatAgents, "agents")
                + formatSection(status.getSessionsList(), Tables::formatSessions, "sessions"));
  }

  private static <T> String formatSection(
      List<T> rows, Function<List<T>, Table> table, String command) {
    if (rows.isEmpty()) {
      return "";
    }
    int omittedCount = Math.max(0, rows.size() - MAX_ROWS);
    return "\n\n"
        + table.apply(rows.subList(0, rows.size() - omittedCount))
        + (omittedCount == 0 ? "" : "\nand " + omittedCount + " more: see pumphouse " + command);
  }
}
