package dev.pumphouse.cli.output;

import java.util.HexFormat;
import java.util.Locale;
import org.jline.utils.WCWidth;

/** Formats text for a terminal, which would interpret any control characters in user text. */
public final class TerminalText {
  private TerminalText() {}

  /** Returns {@code text} as one line, with control characters escaped as in a Java string. */
  public static String escapeLine(String text) {
    return escape(text, "");
  }

  /** Like {@link #escapeLine}, but line breaks and tabs stay. */
  public static String escapeBlock(String text) {
    return escape(text.replace("\r\n", "\n"), "\n\t");
  }

  private static String escape(String text, String allowed) {
    StringBuilder escaped = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (!isControl(c) || allowed.indexOf(c) >= 0) {
        escaped.append(c);
      } else {
        escaped.append(
            switch (c) {
              case '\n' -> "\\n";
              case '\r' -> "\\r";
              case '\t' -> "\\t";
              default -> "\\u" + HexFormat.of().toHexDigits(c);
            });
      }
    }
    return escaped.toString();
  }

  /**
   * Includes the bidirectional formatting characters, which can make one name look like another.
   */
  private static boolean isControl(char c) {
    return Character.isISOControl(c)
        || (c >= 0x2028 && c <= 0x202e)
        || (c >= 0x2066 && c <= 0x2069);
  }

  public static String truncate(String text, int maxCharacters) {
    return text.codePointCount(0, text.length()) <= maxCharacters
        ? text
        : text.substring(0, text.offsetByCodePoints(0, maxCharacters - 3)) + "...";
  }

  /** Returns the number of terminal columns that {@code text} occupies. */
  static int getDisplayWidth(String text) {
    return text.codePoints()
        .map(character -> character < 0x7f ? 1 : Math.max(0, WCWidth.wcwidth(character)))
        .sum();
  }

  /** As in "1 slot" and "2 slots". */
  public static String formatCount(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  /** Turns a constant such as TIMED_OUT into "timed out". */
  public static String toLowerCaseWords(String constant) {
    return constant.toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  /** The name of a protocol constant without its type: STATE_TIMED_OUT gives TIMED_OUT. */
  public static String stripTypePrefix(Enum<?> constant) {
    return constant.name().substring(constant.name().indexOf('_') + 1);
  }
}
