package dev.pumphouse.cli.output;

import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.AttemptInfo;
import dev.pumphouse.proto.BatchInfo;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.ScheduleInfo;
import dev.pumphouse.proto.ScheduleRun;
import dev.pumphouse.proto.SessionInfo;
import dev.pumphouse.proto.TaskDetail;
import dev.pumphouse.proto.TaskInfo;
import dev.pumphouse.proto.TaskPage;
import dev.pumphouse.proto.ThreadDump;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The JSON output, which scripts rely on. Every key is always present, and an absent value is null.
 */
public final class JsonViews {
  private JsonViews() {}

  public static Map<String, @Nullable Object> toJson(ClusterStatus status) {
    return new Fields()
        .putTime("now", status.getNow())
        .put("slots", Tables.countSlots(status))
        .put("busySlots", Tables.countBusySlots(status))
        .put("counts", toJson(status.getCounts()))
        .put("oldestWaitingMillis", status.getOldestWaitingMillis())
        .put("agents", status.getAgentsList().stream().map(JsonViews::toJson).toList())
        .put("sessions", status.getSessionsList().stream().map(JsonViews::toJson).toList())
        .put("schedules", status.getSchedules())
        .map;
  }

  private static Map<String, @Nullable Object> toJson(Counts counts) {
    return new Fields()
        .put("queued", counts.getQueued())
        .put("running", counts.getRunning())
        .put("completed", counts.getCompleted())
        .put("failed", counts.getFailed())
        .put("cancelled", counts.getCancelled())
        .put("killed", counts.getKilled())
        .put("timedOut", counts.getTimedOut())
        .put("lost", counts.getLost())
        .map;
  }

  public static Map<String, @Nullable Object> toJson(AgentInfo agent) {
    return new Fields()
        .putText("id", agent.getId())
        .putText("name", agent.getName())
        .put("connected", agent.getConnected())
        .put("draining", agent.getDraining())
        .put("quarantined", !agent.getQuarantineReason().isEmpty())
        .putText("quarantineReason", agent.getQuarantineReason())
        .putPositive("javaVersion", agent.getJavaVersion())
        .put("slots", agent.getSlots())
        .put("busySlots", agent.getBusySlots())
        .put("finished", agent.getFinished())
        .put("labels", agent.getLabelsList())
        .map;
  }

  public static Map<String, @Nullable Object> toJson(SessionInfo session) {
    return new Fields()
        .put("id", session.getId())
        .putText("name", session.getName())
        .put("attached", session.getAttached())
        .putText("client", session.getClient())
        .putText("build", session.getBuild())
        .putTime("openedAt", session.getOpenedAt())
        .putPositive("maxWorkers", session.getMaxWorkers())
        .put("counts", toJson(session.getCounts()))
        .put("unread", session.getUnread())
        .put("batches", session.getBatchesList().stream().map(JsonViews::toJson).toList())
        .map;
  }

  private static Map<String, @Nullable Object> toJson(BatchInfo batch) {
    return new Fields()
        .put("id", batch.getId())
        .putText("name", batch.getName())
        .putPositive("size", batch.getSize())
        .put("counts", toJson(batch.getCounts()))
        .map;
  }

  public static Map<String, @Nullable Object> toJson(TaskPage page) {
    return new Fields()
        .put("tasks", page.getTasksList().stream().map(JsonViews::toJson).toList())
        .putPositive("next", page.getNext())
        .map;
  }

  public static Map<String, @Nullable Object> toJson(TaskInfo task) {
    return collectTaskFields(task).map;
  }

  private static Fields collectTaskFields(TaskInfo task) {
    return new Fields()
        .putText("id", task.getId())
        .putText("name", task.getName())
        .putText("session", task.getSession())
        .putText("build", task.getBuild())
        .put("state", TerminalText.stripTypePrefix(task.getState()))
        .put("attempt", task.getAttempt())
        .putText("agent", task.getAgent())
        .putPositive("pid", task.getPid())
        .putTime("submittedAt", task.getSubmittedAt())
        .putTime("startedAt", task.getStartedAt())
        .putTime("endedAt", task.getEndedAt())
        .put("progress", task.hasProgress() ? task.getProgress().getPercent() : null)
        .putText("progressMessage", task.getProgress().getMessage())
        .put("failure", task.hasFailure() ? toJson(task.getFailure()) : null);
  }

  public static Map<String, @Nullable Object> toJson(TaskDetail detail) {
    return collectTaskFields(detail.getTask())
        .putText("why", detail.getWhy())
        .putText("location", detail.getLocation())
        .putText("jvm", detail.getJvm())
        .put(
            "earlierAttempts",
            detail.getEarlierAttemptsList().stream().map(JsonViews::toJson).toList())
        .map;
  }

  public static Map<String, @Nullable Object> toJson(ThreadDump dump) {
    return collectTaskFields(dump.getTask()).putText("threads", dump.getText()).map;
  }

  private static Map<String, @Nullable Object> toJson(AttemptInfo attempt) {
    return new Fields()
        .put("attempt", attempt.getAttempt())
        .putText("agent", attempt.getAgent())
        .putTime("endedAt", attempt.getEndedAt())
        .put("millis", attempt.getMicros() / 1000)
        .put("failure", toJson(attempt.getFailure()))
        .map;
  }

  private static Map<String, @Nullable Object> toJson(Failure failure) {
    return new Fields()
        .put("cause", TerminalText.stripTypePrefix(failure.getCause()))
        .putText("type", failure.getType())
        .putText("message", failure.getMessage())
        .putText("stack", failure.getStack())
        .map;
  }

  public static Map<String, @Nullable Object> toJson(LogLine line) {
    return new Fields()
        .put("level", line.getLevel())
        .put("text", line.getText())
        .put("dropped", line.getDropped())
        .map;
  }

  public static Map<String, @Nullable Object> toJson(ScheduleInfo schedule) {
    return new Fields()
        .putText("name", schedule.getName())
        .putText("when", schedule.getWhen())
        .putText("what", schedule.getWhat())
        .put("paused", schedule.getPaused())
        .put("next", schedule.getNextList().stream().map(JsonViews::formatInstant).toList())
        .putText("liveTask", schedule.getLiveTask())
        .put("waitingMillis", schedule.getWaitingMillis())
        .put("triggerQueued", schedule.getTriggerQueued())
        .putTime("lastSuccessAt", schedule.getLastSuccessAt())
        .put("last", schedule.hasLast() ? toJson(schedule.getLast()) : null)
        .map;
  }

  public static Map<String, @Nullable Object> toJson(ScheduleRun run) {
    return new Fields()
        .putTime("dueAt", run.getDueAt())
        .put("verdict", TerminalText.stripTypePrefix(run.getVerdict()))
        .put("reason", TerminalText.stripTypePrefix(run.getReason()))
        .put("count", Math.max(1, run.getCount()))
        .putText("task", run.getTask())
        .put(
            "state", run.getStateValue() == 0 ? null : TerminalText.stripTypePrefix(run.getState()))
        .putTime("dispatchedAt", run.getDispatchedAt())
        .putTime("endedAt", run.getEndedAt())
        .putText("agent", run.getAgent())
        .putText("location", run.getLocation())
        .put("failure", run.hasFailure() ? toJson(run.getFailure()) : null)
        .putText("output", run.getOutput())
        .map;
  }

  private static String formatInstant(long epochMillis) {
    return Instant.ofEpochMilli(epochMillis).toString();
  }

  /** Turns the protocol's "zero or empty means none" into null. */
  private static final class Fields {
    final Map<String, @Nullable Object> map = new LinkedHashMap<>();

    Fields put(String key, @Nullable Object value) {
      map.put(key, value);
      return this;
    }

    Fields putText(String key, String value) {
      return put(key, value.isEmpty() ? null : value);
    }

    Fields putPositive(String key, long value) {
      return put(key, value == 0 ? null : value);
    }

    Fields putTime(String key, long epochMillis) {
      return put(key, epochMillis == 0 ? null : formatInstant(epochMillis));
    }
  }
}
