package dev.pumphouse.worker.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;

/** Splits a stream of UTF-8 into lines, and a line that is too long into several. */
public abstract class LineSplitter extends OutputStream {
  private static final int MAX_LINE_BYTES = 8 << 10;

  private final ByteArrayOutputStream line = new ByteArrayOutputStream();

  /** Receives one line, without its terminator. */
  protected abstract void onLine(String text);

  @Override
  public void write(int b) {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) {
    int start = offset;
    int remainingBytes = MAX_LINE_BYTES - line.size();
    for (int i = offset; i < offset + length; i++) {
      boolean newline = bytes[i] == '\n';
      // A long line is split at a character boundary, at most three bytes later.
      int excessBytes = i - start - remainingBytes;
      if (newline || excessBytes >= 3 || (excessBytes >= 0 && (bytes[i] & 0xC0) != 0x80)) {
        line.write(bytes, start, i - start);
        emitLine();
        start = newline ? i + 1 : i;
        remainingBytes = MAX_LINE_BYTES;
      }
    }
    line.write(bytes, start, offset + length - start);
  }

  /** Emits a last line that has no terminator. */
  public synchronized void finish() {
    if (line.size() > 0) {
      emitLine();
    }
  }

  private void emitLine() {
    String text = line.toString(UTF_8);
    line.reset();
    onLine(text.endsWith("\r") ? text.substring(0, text.length() - 1) : text);
  }
}
