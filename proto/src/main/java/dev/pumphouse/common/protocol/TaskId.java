package dev.pumphouse.common.protocol;

import java.util.Optional;

/** The two components of a task id. */
public record TaskId(long session, long task) {
  /** Returns empty unless {@code id} has the form that {@link Protocol#formatTaskId} gives. */
  public static Optional<TaskId> parse(String id) {
    int dash = id.indexOf('-');
    try {
      return Optional.of(
          new TaskId(
              Long.parseLong(id.substring(0, Math.max(dash, 0))),
              Long.parseUnsignedLong(id.substring(dash + 1))));
    } catch (NumberFormatException e) {
      return Optional.empty();
    }
  }
}
