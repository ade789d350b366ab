package dev.pumphouse.cli.admin;

import dev.pumphouse.cli.output.JsonViews;
import dev.pumphouse.cli.output.TerminalText;
import dev.pumphouse.proto.TaskInfo;
import dev.pumphouse.proto.TaskQuery;
import dev.pumphouse.proto.ThreadDump;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "dump",
    header = "Print the threads of a running task's worker.",
    description = "The task's own thread comes first. The task continues.")
public final class DumpCommand extends AdminCommand {
  @Parameters(paramLabel = "TASK", description = "The task's id.")
  String id = "";

  @Override
  protected int run() {
    ThreadDump dump =
        callControl(control -> control.getThreadDump(TaskQuery.newBuilder().setId(id).build()));
    return printResponse(() -> JsonViews.toJson(dump), () -> formatDump(dump));
  }

  private static String formatDump(ThreadDump dump) {
    TaskInfo task = dump.getTask();
    return TerminalText.escapeLine(task.getId() + " " + task.getName() + " on " + task.getAgent())
        + "\n\n"
        + TerminalText.escapeBlock(dump.getText().stripTrailing());
  }
}
