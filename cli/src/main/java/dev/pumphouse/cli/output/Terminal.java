package dev.pumphouse.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.worker.Json;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/**
 * Standard output and error, and a status line that stays below them on a terminal. Unlike {@code
 * System.out}, throws {@link OutputException} when a write fails. Thread-safe.
 */
public final class Terminal {
  private static final String ERASE_LINE = "\r\033[K";

  // A status line that wrapped could not be erased.
  private static final String WRAP_OFF = "\033[?7l";
  private static final String WRAP_ON = "\033[?7h";

  private final OutputStream out = new FileOutputStream(FileDescriptor.out);
  private final OutputStream err = new FileOutputStream(FileDescriptor.err);
  private final boolean outIsTerminal = isTerminal("/dev/stdout");
  private final boolean errIsTerminal = isTerminal("/dev/stderr");
  private boolean statusShown;
  private boolean terminalInMidLine;
  private boolean errInMidLine;

  /**
   * {@code System.console()} cannot detect a terminal on one stream while another is redirected.
   */
  private static boolean isTerminal(String stream) {
    try {
      String device = Path.of(stream).toRealPath().toString();
      return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
    } catch (IOException notAFile) {
      return false;
    }
  }

  /** Whether standard error is a terminal that can redraw a line. */
  public boolean isInteractive() {
    return errIsTerminal && !"dumb".equals(System.getenv("TERM"));
  }

  /** Prints {@code line} on standard output. The caller must have escaped any user text. */
  public void print(Object line) {
    write(/* stderr= */ false, (line + "\n").getBytes(UTF_8));
  }

  /** Prints maps, lists and plain values as one line of JSON. */
  public void printJson(Object value) {
    print(
        TerminalText.escapeLine(
            Json.of(value))); // JSON allows some controls raw, and means the same escaped.
  }

  /** Like {@link #print}, on standard error, and always on a line of its own. */
  public synchronized void printError(Object line) {
    String prefix = errInMidLine || (errIsTerminal && terminalInMidLine) ? "\n" : "";
    write(/* stderr= */ true, (prefix + line + "\n").getBytes(UTF_8));
  }

  /**
   * Prints one line on standard error, prefixed with the command's name to distinguish the line
   * from task output.
   */
  public void printDiagnostic(String text) {
    printError("pumphouse: " + TerminalText.escapeLine(text));
  }

  /** Writes {@code data} unchanged. */
  public synchronized void write(boolean stderr, byte[] data) {
    if (data.length == 0) {
      return;
    }
    boolean midLine = data[data.length - 1] != '\n';
    if (stderr ? errIsTerminal : outIsTerminal) {
      clearStatus();
      terminalInMidLine = midLine;
    }
    if (stderr) {
      errInMidLine = midLine;
    }
    try {
      (stderr ? err : out).write(data);
    } catch (IOException e) {
      throw new OutputException(e);
    }
  }

  /** Shows {@code status} until the next output, unless that would overwrite an unfinished line. */
  public synchronized void showStatus(String status) {
    if (isInteractive() && !terminalInMidLine) {
      writeControlSequence(WRAP_OFF + "\r" + TerminalText.escapeLine(status) + "\033[K" + WRAP_ON);
      statusShown = true;
    }
  }

  public synchronized void clearStatus() {
    if (statusShown) {
      writeControlSequence(ERASE_LINE);
      statusShown = false;
    }
  }

  private void writeControlSequence(String codes) {
    try {
      err.write(codes.getBytes(UTF_8));
    } catch (IOException terminalClosed) {
      // The command continues without a status line.
    }
  }
}
