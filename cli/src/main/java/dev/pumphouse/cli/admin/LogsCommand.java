package dev.pumphouse.cli.admin;

import dev.pumphouse.cli.output.JsonViews;
import dev.pumphouse.cli.output.TerminalText;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.common.protocol.LogMarkers;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.TaskDetail;
import dev.pumphouse.proto.TaskQuery;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "logs",
    header = "Print the end of a task's log.",
    description = "With --json, each line is one object.")
public final class LogsCommand extends AdminCommand {
  private static final long POLL_MILLIS = 200;

  @Parameters(paramLabel = "TASK", description = "The task's id.")
  String id = "";

  @Option(
      names = {"-f", "--follow"},
      description = "Keep printing until the task ends.")
  boolean follow;

  @Override
  protected int run() throws InterruptedException {
    long nextLineIndex = 0;
    while (true) {
      TaskQuery query = TaskQuery.newBuilder().setId(id).setLogFrom(nextLineIndex).build();
      TaskDetail detail = callControl(control -> control.getTask(query));
      long droppedCount = detail.getLogEnd() - detail.getLogCount() - nextLineIndex;
      if (droppedCount > 0) {
        printLogLine(LogMarkers.createDroppedMarker(droppedCount));
      }
      detail.getLogList().forEach(this::printLogLine);
      nextLineIndex = detail.getLogEnd();
      if (!follow || detail.getTask().getEndedAt() != 0) {
        return ExitCode.OK;
      }
      Thread.sleep(POLL_MILLIS);
    }
  }

  private void printLogLine(LogLine line) {
    boolean isProcessOutput = line.getLevel().equals("STDOUT") || line.getLevel().equals("STDERR");
    printResponse(
        () -> JsonViews.toJson(line),
        () ->
            TerminalText.escapeBlock(
                isProcessOutput ? line.getText() : line.getLevel() + " " + line.getText()));
  }
}
