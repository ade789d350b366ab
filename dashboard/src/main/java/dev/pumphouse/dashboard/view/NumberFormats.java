package dev.pumphouse.dashboard.view;

import dev.pumphouse.common.util.Durations;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Formats counts, durations and times for pages. */
public final class NumberFormats {
  private static final DateTimeFormatter TIME_OF_DAY =
      DateTimeFormatter.ofPattern("HH:mm:ss", Locale.ENGLISH).withZone(ZoneId.systemDefault());
  private static final DateTimeFormatter DATE_TIME =
      DateTimeFormatter.ofPattern("d MMM yyyy, HH:mm:ss z", Locale.ENGLISH)
          .withZone(ZoneId.systemDefault());

  private NumberFormats() {}

  public static String formatCount(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }

  public static String formatCount(long count, String noun) {
    return formatCount(count) + " " + noun + (count == 1 ? "" : "s");
  }

  /** Three digits at most, as in 0.25, 42 or 1.2M. */
  public static String formatCompact(double value) {
    if (value >= 999_500) {
      return formatRounded(value / 1e6, 3) + "M";
    }
    return value >= 999.5
        ? formatRounded(value / 1e3, 3) + "k"
        : formatRounded(value, value < 10 ? 2 : 3);
  }

  private static String formatRounded(double value, int digits) {
    return BigDecimal.valueOf(value)
        .round(new MathContext(digits))
        .stripTrailingZeros()
        .toPlainString();
  }

  public static String formatDuration(long millis) {
    if (millis < 1000) {
      return millis < 1 ? "<1ms" : millis + "ms";
    }
    return millis < 10_000
        ? String.format(Locale.ROOT, "%.1fs", millis / 1000.0)
        : formatAge(millis);
  }

  /** In whole seconds, and in two units at most. */
  public static String formatAge(long millis) {
    return millis < 1000 ? "0s" : Durations.format(millis / 1000 * 1000);
  }

  public static String formatTimeOfDay(long time) {
    return TIME_OF_DAY.format(Instant.ofEpochMilli(time));
  }

  public static String formatDateTime(long time) {
    return DATE_TIME.format(Instant.ofEpochMilli(time));
  }

  /**
   * Formats an SVG length. Sizes are attributes, since the Content-Security-Policy forbids inline
   * styles.
   */
  public static String formatPercent(double part, double whole) {
    return formatCoordinate(whole <= 0 ? 0 : 100 * part / whole) + "%";
  }

  public static String formatCoordinate(double value) {
    return Double.toString(Math.round(value * 100) / 100.0);
  }
}
