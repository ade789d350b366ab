package dev.pumphouse.cli.output;

import java.io.IOException;

/** Standard output or error cannot be written. */
public final class OutputException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  OutputException(IOException cause) {
    super("cannot write the output: " + cause.getMessage(), cause);
  }

  /** Whether the reader closed the pipe, as "| head" does. That is not reported as an error. */
  public boolean isBrokenPipe() {
    return String.valueOf(getMessage()).contains("Broken pipe");
  }
}
