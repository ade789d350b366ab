package dev.pumphouse.coordinator.core.cron;

import dev.pumphouse.common.util.Durations;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.proto.ScheduleSpec;

/** When a schedule is due. Times are milliseconds since 1970. */
public sealed interface Recurrence
    permits Recurrence.Interval, Recurrence.Unavailable, CronRecurrence {
  long MIN_PERIOD_MILLIS = 100;
  long MAX_PERIOD_MILLIS = 3660 * 86_400_000L;

  /** Returns the due time after {@code due}. For a cron expression, {@code due} may be any time. */
  long getNextDue(long due);

  /** Returns the shortest interval between consecutive due times after {@code from}. */
  long getShortestGapMillis(long from);

  String describe();

  static Recurrence of(ScheduleSpec spec) {
    if (spec.hasCron()) {
      return new CronRecurrence(spec.getCron(), spec.getZone());
    }
    if (spec.getEveryMillis() < MIN_PERIOD_MILLIS || spec.getEveryMillis() > MAX_PERIOD_MILLIS) {
      throw RequestRejectedException.invalid(
          "a schedule needs a cron expression, or a period from 100ms to 3660d");
    }
    return new Interval(spec.getEveryMillis());
  }

  /**
   * Like {@link #of}, for a spec that was accepted once. Never throws, since another JDK or another
   * release may have accepted that spec.
   */
  static Recurrence restore(ScheduleSpec spec) {
    try {
      return spec.getEveryMillis() > 0 ? new Interval(spec.getEveryMillis()) : of(spec);
    } catch (RequestRejectedException e) {
      return new Unavailable(
          (spec.getCron() + " " + spec.getZone()).strip()
              + " (suspended on this coordinator: "
              + e.getMessage()
              + ")");
    }
  }

  /**
   * A stored recurrence that this process cannot compute. A triggered run gets a day's deadline.
   */
  record Unavailable(String description) implements Recurrence {
    private static final long GAP_MILLIS = 86_400_000;

    @Override
    public long getNextDue(long due) {
      return due + GAP_MILLIS;
    }

    @Override
    public long getShortestGapMillis(long from) {
      return GAP_MILLIS;
    }

    @Override
    public String describe() {
      return description;
    }
  }

  record Interval(long millis) implements Recurrence {
    @Override
    public long getNextDue(long due) {
      return due + millis;
    }

    @Override
    public long getShortestGapMillis(long from) {
      return millis;
    }

    @Override
    public String describe() {
      return "every " + Durations.format(millis);
    }
  }
}
