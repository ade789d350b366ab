package dev.pumphouse.task;

import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;

/** A call to a handler failed. */
public final class CallFailedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String remoteType;
  private final String remoteStack;

  public CallFailedException(String message, String remoteType, String remoteStack) {
    super(message);
    this.remoteType = remoteType;
    this.remoteStack = remoteStack;
  }

  /** The class name of the exception that the handler threw; empty if it threw none. */
  public String remoteType() {
    return remoteType;
  }

  /** That exception's stack trace in the application; empty if there was none. */
  public String remoteStack() {
    return remoteStack;
  }

  @Override
  public void printStackTrace(PrintWriter out) {
    super.printStackTrace(out);
    if (!remoteStack.isEmpty()) {
      out.print("Caused by, in the application: " + remoteStack);
    }
  }

  @Override
  public void printStackTrace(PrintStream out) {
    StringWriter text = new StringWriter();
    printStackTrace(new PrintWriter(text));
    out.print(text);
  }
}
