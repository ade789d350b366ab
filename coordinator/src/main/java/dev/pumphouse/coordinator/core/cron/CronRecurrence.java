package dev.pumphouse.coordinator.core.cron;

import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A crontab expression in a time zone. {@link CronFields} matches local times. At a zone offset
 * transition, an expression with fixed hours fires once for each matching local time: at the
 * transition if that time is in a gap, and at the earlier instant if that time is in an overlap. An
 * expression whose hour starts with "*" follows elapsed time, and so also fires in the repeated
 * hour.
 */
final class CronRecurrence implements Recurrence {
  private static final Map<String, String> MACROS =
      Map.of(
          "@hourly", "0 * * * *",
          "@daily", "0 0 * * *",
          "@midnight", "0 0 * * *",
          "@weekly", "0 0 * * 0",
          "@monthly", "0 0 1 * *",
          "@yearly", "0 0 1 1 *",
          "@annually", "0 0 1 1 *");
  private static final int SAMPLED_GAP_COUNT = 70;

  private final String expression;
  private final ZoneId zone;
  private final CronFields localTimes;
  private final boolean hasWildcardHour;

  CronRecurrence(String expression, String zoneId) {
    this.expression = expression.strip();
    String fields = MACROS.getOrDefault(this.expression.toLowerCase(Locale.ROOT), this.expression);
    try {
      zone = ZoneId.of(zoneId.isEmpty() ? "UTC" : zoneId);
    } catch (DateTimeException e) {
      throw RequestRejectedException.invalid(
          "\"" + zoneId + "\" is not a time zone such as Europe/Madrid or UTC");
    }
    localTimes = new CronFields(fields);
    hasWildcardHour = fields.split("\\s+", -1)[1].startsWith("*");
  }

  @Override
  public long getNextDue(long due) {
    Instant after = Instant.ofEpochMilli(due);
    return (hasWildcardHour ? findNextByOffset(after) : findNextByLocalTime(after)).toEpochMilli();
  }

  private Instant findNextByOffset(Instant after) {
    Instant from = after;
    ZoneOffset offset = zone.getRules().getOffset(after);
    ZoneOffsetTransition transition = zone.getRules().nextTransition(after);
    while (true) {
      Instant match =
          localTimes.findMatchAfter(LocalDateTime.ofInstant(from, offset)).toInstant(offset);
      if (transition == null || match.isBefore(transition.getInstant())) {
        return match;
      }
      from = transition.getInstant().minusSeconds(1);
      offset = transition.getOffsetAfter();
      transition = zone.getRules().nextTransition(transition.getInstant());
    }
  }

  private Instant findNextByLocalTime(Instant after) {
    for (LocalDateTime local = LocalDateTime.ofInstant(after, zone); ; ) {
      local = localTimes.findMatchAfter(local);
      ZoneOffsetTransition transition = zone.getRules().getTransition(local);
      Instant match =
          transition != null && transition.isGap()
              ? transition.getInstant()
              : local.atZone(zone).toInstant();
      if (match.isAfter(after)) {
        return match;
      }
    }
  }

  @Override
  public long getShortestGapMillis(long from) {
    long[] dueTimes =
        LongStream.iterate(getNextDue(from), this::getNextDue)
            .limit(SAMPLED_GAP_COUNT + 1)
            .toArray();
    return IntStream.range(0, SAMPLED_GAP_COUNT)
        .mapToLong(i -> dueTimes[i + 1] - dueTimes[i])
        .min()
        .orElseThrow();
  }

  @Override
  public String describe() {
    return expression + " " + zone;
  }
}
