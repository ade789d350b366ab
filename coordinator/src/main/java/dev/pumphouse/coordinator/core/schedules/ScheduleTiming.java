package dev.pumphouse.coordinator.core.schedules;

import dev.pumphouse.common.util.Durations;
import dev.pumphouse.coordinator.core.cron.Recurrence;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.model.RequestValidator;
import dev.pumphouse.coordinator.core.state.Schedule;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.proto.ScheduleSpec;
import java.util.SplittableRandom;

/** Computes the due times and deadlines of schedules. All times are wall clock milliseconds. */
final class ScheduleTiming {
  private static final long MAX_MARGIN_MILLIS = 5000;
  private static final int MAX_COUNTED_MISSES = 100_000;

  /** The due times that have passed: their count, the last of them, and the next due time. */
  record DueTimeRange(long count, long last, long next) {}

  private ScheduleTiming() {}

  /** Rejects a timeout or a jitter that does not fit in {@code periodMillis}. */
  static void checkFitsPeriod(ScheduleSpec spec, long periodMillis) {
    if (Long.compareUnsigned(spec.getTimeoutMillis(), periodMillis) >= 0) {
      throw RequestRejectedException.invalid(
          "the timeout ("
              + Durations.format(RequestValidator.clampMillis(spec.getTimeoutMillis()))
              + ") must be shorter than the period ("
              + Durations.format(periodMillis)
              + "), so that a run has ended before the next run is due");
    }
    long timeLimitMillis = getTimeLimitMillis(spec, periodMillis);
    if (Long.compareUnsigned(spec.getJitterMillis(), timeLimitMillis) >= 0) {
      throw RequestRejectedException.invalid(
          "the jitter must be shorter than the timeout ("
              + Durations.format(timeLimitMillis)
              + ")");
    }
  }

  /** Returns how long a run may take when the next run is due {@code gapMillis} later. */
  static long getTimeLimitMillis(ScheduleSpec spec, long gapMillis) {
    long timeoutMillis = spec.getTimeoutMillis();
    return timeoutMillis != 0 && timeoutMillis < gapMillis
        ? timeoutMillis
        : gapMillis - Math.min(MAX_MARGIN_MILLIS, gapMillis / 10);
  }

  /** Returns the next due time plus its jitter, or {@link Long#MAX_VALUE} unless it is firing. */
  static long getFireTime(Schedule schedule) {
    if (!schedule.isFiring()) {
      return Long.MAX_VALUE;
    }
    long due = schedule.state.getNextDue();
    long jitterMillis = schedule.spec.getJitterMillis();
    return jitterMillis == 0
        ? due
        : due + new SplittableRandom(due ^ schedule.getName().hashCode()).nextLong(jitterMillis);
  }

  /**
   * Returns the deadline of a run that waits for a slot, or {@link Long#MAX_VALUE}. The agent
   * enforces the deadline of an assigned run.
   */
  static long getWaitingDeadline(Schedule schedule) {
    Task run = schedule.findLiveRun();
    long deadline = schedule.state.getRunDeadline();
    return run != null && run.isWaiting() && deadline != 0 ? deadline : Long.MAX_VALUE;
  }

  static DueTimeRange getDueTimesUntil(Schedule schedule, long now) {
    long next = schedule.state.getNextDue();
    if (schedule.recurrence instanceof Recurrence.Unavailable) {
      return new DueTimeRange(0, next, next);
    }
    if (next <= now && schedule.recurrence instanceof Recurrence.Interval interval) {
      long skippedCount = (now - next) / interval.millis();
      long last = next + skippedCount * interval.millis();
      return new DueTimeRange(skippedCount + 1, last, interval.getNextDue(last));
    }
    long count = 0;
    long last = next;
    for (; next <= now; count++) {
      last = next;
      next = schedule.recurrence.getNextDue(count < MAX_COUNTED_MISSES ? next : now);
    }
    return new DueTimeRange(count, last, next);
  }
}
