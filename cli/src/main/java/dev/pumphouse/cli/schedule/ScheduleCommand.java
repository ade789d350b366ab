package dev.pumphouse.cli.schedule;

import dev.pumphouse.cli.admin.AdminCommand;
import dev.pumphouse.cli.output.JsonViews;
import dev.pumphouse.cli.output.Tables;
import dev.pumphouse.cli.output.TerminalText;
import dev.pumphouse.cli.output.TimeFormats;
import dev.pumphouse.proto.EmptyMessage;
import dev.pumphouse.proto.ScheduleInfo;
import dev.pumphouse.proto.ScheduleRun;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "schedule",
    header = "Run a command or a script at set times, with no client connected.",
    subcommands = {
      ScheduleAddCommand.class,
      ScheduleCommand.ListSchedules.class,
      ScheduleCommand.History.class,
      ScheduleCommand.Trigger.class,
      ScheduleCommand.Pause.class,
      ScheduleCommand.Resume.class,
      ScheduleCommand.Remove.class
    })
public final class ScheduleCommand {
  @Command(name = "list", header = "List the schedules.")
  static class ListSchedules extends AdminCommand {
    @Override
    protected final int run() {
      return printList(
          callControl(control -> control.listSchedules(EmptyMessage.getDefaultInstance()))
              .getSchedulesList(),
          JsonViews::toJson,
          Tables::formatSchedules);
    }
  }

  @Command(name = "schedules")
  public static final class SchedulesAlias extends ListSchedules {}

  abstract static class NamedScheduleCommand extends AdminCommand {
    @Parameters(index = "0", paramLabel = "NAME", description = "The schedule's name.")
    String name = "";

    final int printSchedule(ScheduleInfo schedule, String text) {
      return printResponse(() -> JsonViews.toJson(schedule), () -> text);
    }
  }

  @Command(name = "history", header = "List a schedule's last runs, newest first.")
  static final class History extends NamedScheduleCommand {
    @Option(
        names = "--limit",
        paramLabel = "N",
        description = "How many. Default: the 100 that are kept.")
    int limit = Integer.MAX_VALUE;

    @Option(names = "--output", description = "Also print the end of each run's output.")
    boolean output;

    @Override
    protected int run() {
      checkPositive("--limit", limit);
      List<ScheduleRun> runs =
          callControl(control -> control.getSchedule(toNameRequest(name))).getHistoryList().stream()
              .limit(limit)
              .toList();
      return printList(runs, JsonViews::toJson, this::formatHistory);
    }

    private String formatHistory(List<ScheduleRun> runs) {
      Iterator<String> rows = Tables.formatScheduleRuns(runs).toString().lines().iterator();
      StringJoiner text = new StringJoiner("\n").add(rows.next());
      for (ScheduleRun run : runs) {
        text.add(rows.next());
        if (output) {
          TerminalText.escapeBlock(run.getOutput())
              .lines()
              .forEach(line -> text.add("    " + line));
        }
      }
      return text.toString();
    }
  }

  @Command(name = "trigger", header = "Start a run now or, if one is live, as soon as it ends.")
  static final class Trigger extends NamedScheduleCommand {
    @Override
    protected int run() {
      ScheduleInfo schedule = callControl(control -> control.triggerSchedule(toNameRequest(name)));
      return printSchedule(
          schedule,
          "Triggered "
              + schedule.getName()
              + (schedule.getTriggerQueued() ? ": a run will follow task " : " as task ")
              + schedule.getLiveTask());
    }
  }

  @Command(name = "pause", header = "Skip due times. A live run finishes, and triggers still work.")
  static final class Pause extends NamedScheduleCommand {
    @Override
    protected int run() {
      ScheduleInfo schedule = callControl(control -> control.pauseSchedule(toNameRequest(name)));
      return printSchedule(schedule, "Paused " + schedule.getName());
    }
  }

  @Command(name = "resume", header = "Undo a pause.")
  static final class Resume extends NamedScheduleCommand {
    @Override
    protected int run() {
      ScheduleInfo schedule = callControl(control -> control.resumeSchedule(toNameRequest(name)));
      String next =
          schedule.getNextCount() == 0
              ? ""
              : ": it is next due at " + TimeFormats.formatLocal(schedule.getNext(0));
      return printSchedule(schedule, "Resumed " + schedule.getName() + next);
    }
  }

  @Command(name = "remove", header = "Kill any live run, and delete the schedule and its history.")
  static final class Remove extends NamedScheduleCommand {
    @Override
    protected int run() {
      var unused = callControl(control -> control.removeSchedule(toNameRequest(name)));
      return printResponse(() -> Map.of("removed", name), () -> "Removed schedule " + name);
    }
  }
}
