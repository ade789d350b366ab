package dev.pumphouse.agent.code;

/** A script does not compile. The message gives the user's own lines and columns. */
public final class ScriptException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  ScriptException(String message) {
    super(message, null, false, false);
  }
}
