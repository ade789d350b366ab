package dev.pumphouse.dashboard.view;

import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskInfo;

/**
 * The data that every page needs.
 *
 * @param now the time on the coordinator's clock
 * @param target the coordinator's location, as a phrase that completes "the coordinator ..."
 */
public record PageContext(
    Section section, ClusterStatus status, long now, String target, boolean readOnly) {
  public String formatTimeSince(long time) {
    return now - time < 1000 ? "just now" : NumberFormats.formatAge(now - time) + " ago";
  }

  public String formatTimeUntil(long time) {
    return time - now < 1000 ? "now" : "in " + NumberFormats.formatAge(time - now);
  }

  /**
   * Formats the last attempt's run time so far. Returns an empty string if the task has not
   * started.
   */
  public String formatRunTime(TaskInfo task) {
    if (task.getStartedAt() == 0 || task.getState() == State.STATE_QUEUED) {
      return "";
    }
    return NumberFormats.formatDuration(
        (task.getEndedAt() == 0 ? now : task.getEndedAt()) - task.getStartedAt());
  }

  /** Counts the slots of the connected agents. */
  public int countConnectedSlots() {
    return status.getAgentsList().stream()
        .filter(AgentInfo::getConnected)
        .mapToInt(AgentInfo::getSlots)
        .sum();
  }
}
