package dev.pumphouse.common.util;

import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations in human-readable form: 500ms, 30s, 5m, 2h, 1d, or several, as in 1h30m. */
public final class Durations {
  private static final Pattern PART = Pattern.compile("\\G(\\d{1,9}(?:\\.\\d{1,9})?)(ms|s|m|h|d)");
  private static final List<String> UNITS = List.of("d", "h", "m", "s", "ms");
  private static final long[] UNIT_MILLIS = {86_400_000, 3_600_000, 60_000, 1000, 1};

  private Durations() {}

  public static Duration parse(String text) {
    Matcher part = PART.matcher(text);
    long millis = 0;
    int end = 0;
    while (part.find()) {
      millis +=
          Math.round(Double.parseDouble(part.group(1)) * UNIT_MILLIS[UNITS.indexOf(part.group(2))]);
      if (millis < 0) {
        throw new IllegalArgumentException("\"" + text + "\" is too long a duration");
      }
      end = part.end();
    }
    if (end == 0 || end < text.length()) {
      throw new IllegalArgumentException(
          "\"" + text + "\" is not a duration such as 500ms, 30s, 5m, 2h or 1d");
    }
    return Duration.ofMillis(millis);
  }

  /** Formats {@code millis} with its two largest units, as in 1m30s. */
  public static String format(long millis) {
    for (int i = 0; i < UNITS.size() - 1; i++) {
      if (millis >= UNIT_MILLIS[i]) {
        long remainder = millis % UNIT_MILLIS[i] / UNIT_MILLIS[i + 1];
        return millis / UNIT_MILLIS[i]
            + UNITS.get(i)
            + (remainder == 0 ? "" : remainder + UNITS.get(i + 1));
      }
    }
    return millis + "ms";
  }
}
