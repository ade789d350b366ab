package dev.pumphouse.worker.attempt;

import java.io.PrintWriter;
import java.io.StringWriter;

/**
 * A failure as text, for a process that may lack the exception's class.
 *
 * @param type the exception's class name, or empty
 */
public record FailureInfo(String type, String message, String stack) {
  private static final int MAX_MESSAGE_CHARS = 8 << 10;
  public static final int MAX_STACK_CHARS = 32 << 10;

  public static FailureInfo of(String message) {
    return new FailureInfo("", message, "");
  }

  public static FailureInfo of(Throwable thrown) {
    String type = thrown.getClass().getName();
    try {
      StringWriter stack = new StringWriter();
      thrown.printStackTrace(new PrintWriter(stack));
      Throwable initializerCause =
          thrown instanceof ExceptionInInitializerError ? thrown.getCause() : null;
      String message = initializerCause == null ? thrown.getMessage() : initializerCause.toString();
      return new FailureInfo(
          type,
          truncateText(message == null ? "" : message, MAX_MESSAGE_CHARS),
          truncateText(stack.toString(), MAX_STACK_CHARS));
    } catch (RuntimeException | StackOverflowError e) {
      return new FailureInfo(
          type, "(its message or stack threw " + e.getClass().getName() + ")", "");
    }
  }

  /** Returns the type and the message, in the format of {@link Throwable#toString}. */
  public String toSummary() {
    return type.isEmpty() ? message : message.isEmpty() ? type : type + ": " + message;
  }

  public static String truncateText(String text, int maxChars) {
    return text.length() <= maxChars ? text : text.substring(0, maxChars) + " [cut]";
  }
}
