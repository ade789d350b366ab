package dev.pumphouse.cli.output;

import dev.pumphouse.common.util.Durations;
import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.ScheduleInfo;
import dev.pumphouse.proto.ScheduleRun;
import dev.pumphouse.proto.SessionInfo;
import dev.pumphouse.proto.TaskInfo;
import java.util.List;

/**
 * Formats the coordinator's responses as tables. Long texts are truncated, unlike in the JSON
 * output.
 */
public final class Tables {
  private static final int MAX_NAME_LENGTH = 48;
  private static final int MAX_NOTE_LENGTH = 80;

  private Tables() {}

  public static Table formatOverview(ClusterStatus status) {
    Counts counts = status.getCounts();
    String oldest =
        status.getOldestWaitingMillis() == 0
            ? ""
            : " (the oldest for " + Durations.format(status.getOldestWaitingMillis()) + ")";
    Table table = new Table();
    table.addRow("Agents", status.getAgentsCount());
    table.addRow("Slots", countBusySlots(status) + " of " + countSlots(status) + " busy");
    table.addRow(
        "Tasks", counts.getRunning() + " running, " + counts.getQueued() + " queued" + oldest);
    table.addRow("Ended", formatOutcomeCounts(counts));
    table.addRow("Sessions", status.getSessionsCount());
    table.addRow("Schedules", status.getSchedules());
    return table;
  }

  static int countSlots(ClusterStatus status) {
    return status.getAgentsList().stream().mapToInt(AgentInfo::getSlots).sum();
  }

  static int countBusySlots(ClusterStatus status) {
    return status.getAgentsList().stream().mapToInt(AgentInfo::getBusySlots).sum();
  }

  private static String formatOutcomeCounts(Counts counts) {
    return counts.getCompleted()
        + " completed"
        + formatNonZeroCount(counts.getFailed(), "failed")
        + formatNonZeroCount(counts.getTimedOut(), "timed out")
        + formatNonZeroCount(counts.getLost(), "lost")
        + formatNonZeroCount(counts.getCancelled(), "cancelled")
        + formatNonZeroCount(counts.getKilled(), "killed");
  }

  private static String formatNonZeroCount(long count, String label) {
    return count == 0 ? "" : ", " + count + " " + label;
  }

  public static Table formatAgents(List<AgentInfo> agents) {
    Table table =
        new Table("AGENT", "STATE", "BUSY", "SLOTS", "FINISHED", "LABELS", "ID", "JAVA", "NOTE");
    for (AgentInfo agent : agents) {
      table.addRow(
          agent.getName(),
          formatState(agent),
          agent.getBusySlots(),
          agent.getSlots(),
          agent.getFinished(),
          String.join(",", agent.getLabelsList()),
          agent.getId(),
          agent.getJavaVersion() == 0 ? "" : agent.getJavaVersion(),
          agent.getQuarantineReason());
    }
    return table;
  }

  private static String formatState(AgentInfo agent) {
    if (!agent.getConnected()) {
      return "silent";
    }
    if (agent.getDraining()) {
      return "draining";
    }
    return agent.getQuarantineReason().isEmpty() ? "ready" : "quarantined";
  }

  public static Table formatSessions(List<SessionInfo> sessions) {
    Table table =
        new Table(
            "SESSION", "NAME", "STATE", "RUNNING", "QUEUED", "UNREAD", "ENDED", "BUILD", "CLIENT");
    for (SessionInfo session : sessions) {
      table.addRow(
          session.getId(),
          session.getName(),
          session.getAttached() ? "attached" : "detached",
          session.getCounts().getRunning(),
          session.getCounts().getQueued(),
          session.getUnread(),
          formatOutcomeCounts(session.getCounts()),
          TerminalText.truncate(session.getBuild(), MAX_NAME_LENGTH),
          TerminalText.truncate(session.getClient(), MAX_NOTE_LENGTH));
    }
    return table;
  }

  public static Table formatTasks(List<TaskInfo> tasks) {
    Table table = new Table("TASK", "STATE", "NAME", "AGENT", "BUILD", "SUBMITTED", "TIME", "NOTE");
    for (TaskInfo task : tasks) {
      table.addRow(
          task.getId(),
          TerminalText.stripTypePrefix(task.getState()),
          TerminalText.truncate(task.getName(), MAX_NAME_LENGTH),
          task.getAgent(),
          TerminalText.truncate(task.getBuild(), MAX_NAME_LENGTH),
          TimeFormats.formatLocal(task.getSubmittedAt()),
          TimeFormats.formatElapsed(task.getStartedAt(), task.getEndedAt()),
          TerminalText.truncate(
              task.hasFailure() ? formatFailure(task.getFailure()) : formatProgress(task),
              MAX_NOTE_LENGTH));
    }
    return table;
  }

  public static String formatProgress(TaskInfo task) {
    return task.hasProgress()
        ? (task.getProgress().getPercent() + "% " + task.getProgress().getMessage()).strip()
        : "";
  }

  public static String formatFailure(Failure failure) {
    return failure.getType().isEmpty() || failure.getMessage().isEmpty()
        ? failure.getType() + failure.getMessage()
        : failure.getType() + ": " + failure.getMessage();
  }

  public static Table formatSchedules(List<ScheduleInfo> schedules) {
    Table table = new Table("SCHEDULE", "WHEN", "STATE", "NEXT", "LAST", "LAST SUCCESS", "RUNS");
    for (ScheduleInfo schedule : schedules) {
      table.addRow(
          schedule.getName(),
          schedule.getWhen(),
          formatScheduleState(schedule),
          schedule.getNextCount() == 0 ? "" : TimeFormats.formatLocal(schedule.getNext(0)),
          schedule.hasLast() ? formatRunResult(schedule.getLast()) : "",
          TimeFormats.formatLocal(schedule.getLastSuccessAt()),
          TerminalText.truncate(schedule.getWhat(), MAX_NOTE_LENGTH));
    }
    return table;
  }

  private static String formatScheduleState(ScheduleInfo schedule) {
    if (schedule.getLiveTask().isEmpty()) {
      return schedule.getPaused() ? "paused" : "idle";
    }
    String live =
        schedule.getWaitingMillis() > 0
            ? "waiting " + Durations.format(schedule.getWaitingMillis())
            : "running";
    return schedule.getPaused() ? "paused, " + live : live;
  }

  public static Table formatScheduleRuns(List<ScheduleRun> runs) {
    Table table = new Table("DUE", "REASON", "RESULT", "TIME", "TASK", "AGENT", "WHERE", "NOTE");
    for (ScheduleRun run : runs) {
      table.addRow(
          TimeFormats.formatLocal(run.getDueAt()),
          TerminalText.toLowerCaseWords(TerminalText.stripTypePrefix(run.getReason())),
          formatRunResult(run),
          TimeFormats.formatElapsed(run.getDispatchedAt(), run.getEndedAt()),
          run.getTask(),
          run.getAgent(),
          run.getLocation(),
          TerminalText.truncate(formatFailure(run.getFailure()), MAX_NOTE_LENGTH));
    }
    return table;
  }

  private static String formatRunResult(ScheduleRun run) {
    return run.getVerdict() == ScheduleRun.Verdict.VERDICT_RAN
        ? TerminalText.stripTypePrefix(run.getState())
        : TerminalText.stripTypePrefix(run.getVerdict())
            + (run.getCount() > 1 ? " x" + run.getCount() : "");
  }
}
