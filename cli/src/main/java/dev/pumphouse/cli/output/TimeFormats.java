package dev.pumphouse.cli.output;

import dev.pumphouse.common.util.Durations;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Locale;

/** Formats times for display. Zero, the protocol's "never", gives an empty string. */
public final class TimeFormats {
  private static final DateTimeFormatter LOCAL =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);

  private TimeFormats() {}

  /** In this host's time zone. */
  public static String formatLocal(long epochMillis) {
    return epochMillis == 0
        ? ""
        : LOCAL.format(Instant.ofEpochMilli(epochMillis).atZone(ZoneId.systemDefault()));
  }

  /** Includes the UTC offset, which disambiguates local times around a clock change. */
  public static String formatWithOffset(long epochMillis, ZoneId zone) {
    return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(
        Instant.ofEpochMilli(epochMillis).truncatedTo(ChronoUnit.SECONDS).atZone(zone));
  }

  /**
   * Formats the time from {@code startedAt} to {@code endedAt}, or to now if {@code endedAt} is
   * zero.
   */
  public static String formatElapsed(long startedAt, long endedAt) {
    long end = endedAt == 0 ? System.currentTimeMillis() : endedAt;
    return startedAt == 0 ? "" : Durations.format(Math.max(0, end - startedAt));
  }
}
