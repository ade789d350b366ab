package dev.pumphouse.common.protocol;

import dev.pumphouse.common.util.ByteText;
import java.util.regex.Pattern;

/** Validates user-supplied names. Clients check them early, and the coordinator checks again. */
public final class NameValidator {
  private static final Pattern NAME_PATTERN =
      Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_.:@/-]{0,199}");
  private static final int MAX_TEXT_CHARS = 4096;

  private NameValidator() {}

  /** Checks the name of a session, batch, schedule or agent, or the key or value of a label. */
  public static String checkName(String description, String name) {
    if (!NAME_PATTERN.matcher(name).matches()) {
      throw new IllegalArgumentException(
          description
              + " \""
              + name
              + "\" must be 1 to 200 letters, digits or _ . : @ / - and start with a letter, a"
              + " digit or _");
    }
    return name;
  }

  public static String checkLabel(String label) {
    int separatorIndex = label.indexOf('=');
    if (separatorIndex < 0) {
      throw new IllegalArgumentException("the label \"" + label + "\" must be KEY=VALUE");
    }
    checkName("the label's key", label.substring(0, separatorIndex));
    checkName("the label's value", label.substring(separatorIndex + 1));
    return label;
  }

  /** Checks text that is an identifier. UTF-8 would encode every unpaired surrogate as "?". */
  public static String checkKey(String description, String key) {
    checkText(description, key);
    for (int index = 0; index < key.length(); ) {
      int codePoint = key.codePointAt(index);
      if (Character.getType(codePoint) == Character.SURROGATE) {
        throw new IllegalArgumentException(
            "%s must be valid Unicode, but has the unpaired surrogate U+%04X at index %d"
                .formatted(description, codePoint, index));
      }
      index += Character.charCount(codePoint);
    }
    return key;
  }

  /** Checks text that is only displayed, such as a task's name. */
  public static String checkText(String description, String text) {
    if (text.isEmpty() || text.length() > MAX_TEXT_CHARS) {
      throw new IllegalArgumentException(
          description + " must have 1 to " + MAX_TEXT_CHARS + " characters, not " + text.length());
    }
    return text;
  }

  /** Returns NAME=VALUE, in the form of {@link ByteText#toWire}. */
  public static String checkVariable(String name, String value) {
    if (name.isEmpty() || name.indexOf('=') >= 0 || (name + value).indexOf('\0') >= 0) {
      throw new IllegalArgumentException(
          "the environment variable \"" + name + "\" needs a name without =, and no NUL character");
    }
    return ByteText.toWire(name + "=" + value);
  }
}
