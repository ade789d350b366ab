package dev.pumphouse.dashboard.view;

import com.google.common.base.Ascii;
import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.FailureGroup;
import dev.pumphouse.proto.ScheduleRun;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskInfo;
import java.util.List;
import java.util.Locale;

/** Labels and colours for the protocol's states and causes. */
public final class DisplayLabels {
  /** The final states other than completed. */
  public static final List<State> UNSUCCESSFUL =
      List.of(
          State.STATE_FAILED,
          State.STATE_TIMED_OUT,
          State.STATE_LOST,
          State.STATE_CANCELLED,
          State.STATE_KILLED);

  private static final int MAX_TEXT_LENGTH = 200;

  private DisplayLabels() {}

  public static String getLabel(State state) {
    return toQueryValue(state).replace('_', ' ');
  }

  /** Returns the state's name in a URL. */
  static String toQueryValue(State state) {
    return state.name().replace("STATE_", "").toLowerCase(Locale.ROOT);
  }

  /** Returns the CSS class that colours {@code state}. */
  public static String getColorClass(State state) {
    return switch (state) {
      case STATE_RUNNING -> "busy";
      case STATE_COMPLETED -> "good";
      case STATE_FAILED, STATE_TIMED_OUT, STATE_LOST -> "bad";
      case STATE_CANCELLED, STATE_KILLED -> "warn";
      default -> "idle";
    };
  }

  public static boolean isLive(State state) {
    return state == State.STATE_QUEUED || state == State.STATE_RUNNING;
  }

  /** Counts the tasks that failed, timed out or were lost, but not those stopped on request. */
  public static long countFailed(Counts counts) {
    return counts.getFailed() + counts.getTimedOut() + counts.getLost();
  }

  public static long countStopped(Counts counts) {
    return counts.getCancelled() + counts.getKilled();
  }

  public static String getLabel(Cause cause) {
    return switch (cause) {
      case CAUSE_EXCEPTION -> "Task failed";
      case CAUSE_CRASH -> "Worker crashed";
      case CAUSE_TIMEOUT -> "Timed out";
      case CAUSE_LOST_AGENT -> "Agent lost";
      case CAUSE_STOPPED -> "Stopped on request";
      case CAUSE_INVALID -> "Could not be run";
      case CAUSE_WORKER_START -> "Worker did not start";
      default -> "Unknown cause";
    };
  }

  /** The exception's simple name, or else the cause. */
  public static String getHeadline(Failure failure) {
    String type = failure.getType();
    return type.isEmpty()
        ? getLabel(failure.getCause())
        : type.substring(type.lastIndexOf('.') + 1);
  }

  public static boolean isInGroup(FailureGroup group, TaskInfo task) {
    return task.getFailure().getCause() == group.getCause()
        && task.getFailure().getType().equals(group.getType());
  }

  public static String getLabel(AgentInfo agent) {
    if (!agent.getConnected()) {
      return "disconnected";
    }
    if (agent.getDraining()) {
      return "draining";
    }
    return agent.getQuarantineReason().isEmpty() ? "connected" : "quarantined";
  }

  public static String getColorClass(AgentInfo agent) {
    return !agent.getConnected() || !agent.getQuarantineReason().isEmpty()
        ? "bad"
        : agent.getDraining() ? "warn" : "good";
  }

  public static String getLabel(ScheduleRun run) {
    return switch (run.getVerdict()) {
      case VERDICT_SKIPPED -> "skipped";
      case VERDICT_MISSED ->
          run.getCount() > 1 ? "missed ×" + NumberFormats.formatCount(run.getCount()) : "missed";
      default -> getLabel(run.getState());
    };
  }

  public static String getColorClass(ScheduleRun run) {
    return switch (run.getVerdict()) {
      case VERDICT_SKIPPED -> "idle";
      case VERDICT_MISSED -> "warn";
      default -> getColorClass(run.getState());
    };
  }

  public static String getLabel(ScheduleRun.Reason reason) {
    return switch (reason) {
      case REASON_TRIGGER -> "triggered";
      case REASON_CATCH_UP -> "catch-up";
      default -> "due";
    };
  }

  /** Truncates user text, so that the size of a list page is bounded. */
  public static String truncate(String text) {
    return Ascii.truncate(text, MAX_TEXT_LENGTH, "…");
  }

  /** Capitalises a coordinator's message, and adds a full stop. */
  public static String toSentence(String message) {
    return message.isEmpty()
        ? ""
        : Character.toUpperCase(message.charAt(0)) + message.substring(1) + ".";
  }
}
