package dev.pumphouse.cli.admin;

import dev.pumphouse.cli.output.JsonViews;
import dev.pumphouse.cli.output.Tables;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskFilter;
import dev.pumphouse.proto.TaskPage;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "tasks",
    header = "List tasks, newest first.",
    description =
        "It finds live and unread tasks, the last 1,000 that completed and the last 1,000 that did"
            + " not.")
public final class TasksCommand extends AdminCommand {
  private static final int MAX_PAGE_SIZE = 1000;

  @Option(
      names = "--state",
      paramLabel = "STATE",
      split = ",",
      description = "Only in these states: ${COMPLETION-CANDIDATES}.")
  List<TaskState> states = new ArrayList<>();

  @Option(
      names = "--session",
      paramLabel = "SESSION",
      description = "Only of the session with this name or id.")
  String session = "";

  @Option(names = "--name", paramLabel = "TEXT", description = "Only with this text in their name.")
  String name = "";

  @Option(names = "--limit", paramLabel = "N", description = "How many to list. Default: 50.")
  int limit = 50;

  @Option(
      names = "--before",
      paramLabel = "CURSOR",
      description = "Continue after the previous page.")
  long before;

  @Override
  protected int run() {
    checkPositive("--limit", limit);
    TaskPage page = fetchTasks();
    printResponse(() -> JsonViews.toJson(page), () -> Tables.formatTasks(page.getTasksList()));
    if (!json && page.getNext() != 0) {
      terminal.printDiagnostic("there are more: add --before " + page.getNext());
    }
    return ExitCode.OK;
  }

  private TaskPage fetchTasks() {
    TaskFilter.Builder filter = TaskFilter.newBuilder().setSession(session).setName(name);
    states.forEach(state -> filter.addStates(State.valueOf("STATE_" + state.name())));
    TaskPage.Builder found = TaskPage.newBuilder().setNext(before);
    do {
      filter
          .setBefore(found.getNext())
          .setLimit(Math.min(MAX_PAGE_SIZE, limit - found.getTasksCount()));
      TaskPage page = callControl(control -> control.listTasks(filter.build()));
      found.addAllTasks(page.getTasksList()).setNext(page.getNext());
    } while (found.getNext() != 0 && found.getTasksCount() < limit);
    return found.build();
  }
}
