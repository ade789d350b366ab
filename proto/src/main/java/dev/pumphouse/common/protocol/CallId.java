package dev.pumphouse.common.protocol;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Identifies a control call in each of its transmissions.
 *
 * @param ageMillis the time since the first transmission that may have arrived, or zero if there
 *     was none
 */
public record CallId(String value, long ageMillis) {
  private static final Pattern HEADER_PATTERN = Pattern.compile("([\\w-]{1,64}) (\\d{1,15})");

  /** Returns empty unless {@code header} has the form that {@link #toHeader} gives. */
  public static Optional<CallId> parse(String header) {
    Matcher fields = HEADER_PATTERN.matcher(header);
    return fields.matches()
        ? Optional.of(new CallId(fields.group(1), Long.parseLong(fields.group(2))))
        : Optional.empty();
  }

  public String toHeader() {
    return value + " " + ageMillis;
  }
}
