package dev.pumphouse.cli.support;

/** The exit codes, which are stable so that scripts can rely on them. */
public final class ExitCode {
  public static final int OK = 0;
  public static final int FAILED = 1;
  public static final int USAGE = 2;
  public static final int NOT_FOUND = 3;

  /** The coordinator cannot be reached, or does not accept the ticket. */
  static final int NO_ACCESS = 4;

  /** A request got no response, so it may or may not have taken effect. */
  static final int OUTCOME_UNKNOWN = 5;

  // exec forwards a command's exit code, so its own codes are those of timeout(1) and the shell.
  public static final int TIMED_OUT = 124;
  public static final int EXEC_FAILED = 125;
  public static final int CANNOT_START = 127;

  public static final int INTERRUPTED = 130;
  public static final int OUTPUT_CLOSED = 141;

  private ExitCode() {}
}
