package dev.pumphouse.cli.admin;

import dev.pumphouse.cli.output.JsonViews;
import dev.pumphouse.cli.output.Table;
import dev.pumphouse.cli.output.Tables;
import dev.pumphouse.cli.output.TerminalText;
import dev.pumphouse.cli.output.TimeFormats;
import dev.pumphouse.proto.AttemptInfo;
import dev.pumphouse.proto.TaskDetail;
import dev.pumphouse.proto.TaskInfo;
import dev.pumphouse.proto.TaskQuery;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "why", header = "Say why a task is waiting, or why it failed.")
public final class WhyCommand extends AdminCommand {
  @Parameters(paramLabel = "TASK", description = "The task's id.")
  String id = "";

  @Override
  protected int run() {
    TaskQuery query = TaskQuery.newBuilder().setId(id).setLogFrom(Long.MAX_VALUE).build();
    TaskDetail detail = callControl(control -> control.getTask(query));
    return printResponse(() -> JsonViews.toJson(detail), () -> describeTask(detail));
  }

  private static String describeTask(TaskDetail detail) {
    TaskInfo task = detail.getTask();
    Table table = new Table();
    addRowIfPresent(table, "Name", task.getName());
    addRowIfPresent(table, "Session", task.getSession());
    addRowIfPresent(table, "Build", task.getBuild());
    addRowIfPresent(table, "Submitted", TimeFormats.formatLocal(task.getSubmittedAt()));
    addRowIfPresent(table, "Started", TimeFormats.formatLocal(task.getStartedAt()));
    addRowIfPresent(
        table, "Time", TimeFormats.formatElapsed(task.getStartedAt(), task.getEndedAt()));
    addRowIfPresent(
        table, "Agent", task.getAgent() + (task.getPid() == 0 ? "" : ", pid " + task.getPid()));
    addRowIfPresent(table, "Where", detail.getLocation());
    addRowIfPresent(table, "JVM", detail.getJvm());
    addRowIfPresent(table, "Progress", Tables.formatProgress(task));
    for (AttemptInfo attempt : detail.getEarlierAttemptsList()) {
      table.addRow(
          "Attempt " + attempt.getAttempt(),
          "on " + attempt.getAgent() + ": " + Tables.formatFailure(attempt.getFailure()));
    }
    String stack = task.getFailure().getStack().stripTrailing();
    return TerminalText.escapeLine(
            task.getId()
                + " "
                + TerminalText.stripTypePrefix(task.getState())
                + ": "
                + detail.getWhy())
        + "\n\n"
        + table
        + (stack.isEmpty() ? "" : "\n\n" + TerminalText.escapeBlock(stack));
  }

  private static void addRowIfPresent(Table table, String label, String value) {
    if (!value.isEmpty()) {
      table.addRow(label, value);
    }
  }
}
