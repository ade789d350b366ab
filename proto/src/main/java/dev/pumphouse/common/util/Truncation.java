package dev.pumphouse.common.util;

/** Limits the length of a string without splitting a surrogate pair, which UTF-8 cannot encode. */
public final class Truncation {
  private Truncation() {}

  /** Returns the longest prefix of {@code text} that has at most {@code maxChars} chars. */
  public static String truncate(String text, int maxChars) {
    if (text.length() <= maxChars) {
      return text;
    }
    boolean splitsPair =
        maxChars > 0 && Character.isSupplementaryCodePoint(text.codePointAt(maxChars - 1));
    return text.substring(0, splitsPair ? maxChars - 1 : maxChars);
  }

  /** As {@link #truncate}, followed by "..." if {@code text} is longer than {@code maxChars}. */
  public static String abbreviate(String text, int maxChars) {
    return text.length() <= maxChars ? text : truncate(text, maxChars) + "...";
  }
}
