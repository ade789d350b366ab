package dev.pumphouse.cli.map;

import dev.pumphouse.common.util.ByteText;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * Splits input into {@link ByteText}. Lines lose their line ends and byte-order marks, and blank
 * ones are skipped. NUL-separated inputs are unchanged, and only empty ones are skipped.
 */
final class LineReader {
  /** The longest argument that Linux passes to a program. */
  private static final int MAX_LINE_BYTES = (128 << 10) - 1;

  private final InputStream in;
  private final String source;
  private final boolean nulSeparated;
  private final byte[] buffer = new byte[8192];
  private final byte[] line = new byte[MAX_LINE_BYTES];
  private int position;
  private int limit;
  private int previousByte;
  private long lineNumber = 1;

  LineReader(InputStream in, String source, boolean nulSeparated) {
    this.in = in;
    this.source = source;
    this.nulSeparated = nulSeparated;
  }

  /** Returns the next line as soon as it is complete, or null at the end of input. */
  @Nullable String readLine() throws IOException {
    int length = 0;
    while (true) {
      int nextByte = readByte();
      if (nextByte >= 0 && !(nulSeparated ? nextByte == 0 : nextByte == '\n' || nextByte == '\r')) {
        if (length == MAX_LINE_BYTES) {
          throw newInvalidLineException("is longer than the 128 KiB that an argument can be");
        }
        line[length++] = (byte) nextByte;
        previousByte = nextByte;
        continue;
      }
      String text = decodeLine(length);
      lineNumber += nextByte == '\n' && previousByte == '\r' ? 0 : 1;
      previousByte = nextByte;
      if (nulSeparated ? !text.isEmpty() : !text.isBlank()) {
        return text;
      }
      if (nextByte < 0) {
        return null;
      }
      length = 0;
    }
  }

  /** Remembers the end of input, since a terminal would block again on another read. */
  private int readByte() throws IOException {
    if (position == limit) {
      position = 0;
      limit = in.read(buffer);
    }
    return limit < 0 ? -1 : buffer[position++] & 0xff;
  }

  private String decodeLine(int length) {
    String text = ByteText.decode(line, 0, length);
    if (text.indexOf('\0') >= 0) {
      throw newInvalidLineException(
          "contains a NUL character: use --null, or convert UTF-16 input with iconv");
    }
    // Any line can be the first of a file, since files are concatenated.
    while (!nulSeparated && text.startsWith("\uFEFF")) {
      text = text.substring(1);
    }
    return text;
  }

  private IllegalArgumentException newInvalidLineException(String problem) {
    return new IllegalArgumentException("line " + lineNumber + " of " + source + " " + problem);
  }
}
