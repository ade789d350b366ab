package dev.pumphouse.agent.process;

import dev.pumphouse.common.util.ByteText;
import java.io.File;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Arrays;

/** Converts {@link ByteText} to the strings for which a {@link ProcessBuilder} passes its bytes. */
final class JdkText {
  private static final Charset CHARSET =
      Runtime.version().feature() < 18 ? Charset.defaultCharset() : ByteText.NATIVE_CHARSET;

  /** Windows passes UTF-16 strings, and no bytes. */
  private static final boolean PASSES_BYTES = File.separatorChar == '/';

  private JdkText() {}

  /** Bytes that the charset cannot decode are replaced, as in {@link System#getenv}. */
  static String decodeText(String text) {
    return PASSES_BYTES ? new String(ByteText.encode(text), CHARSET) : text;
  }

  static boolean isPassable(String text) {
    return !PASSES_BYTES
        || Arrays.equals(decodeText(text).getBytes(CHARSET), ByteText.encode(text));
  }

  /** The error names {@code description}, and never {@code text}, which may be a secret. */
  static String convertText(String description, String text) throws IOException {
    if (!isPassable(text)) {
      throw new IOException(
          description
              + (ByteText.isUnicode(text)
                  ? " is not valid " + CHARSET + ": start the agent with LANG=C.UTF-8"
                  : " is not valid UTF-8, so the JDK cannot pass it to a process"));
    }
    return decodeText(text);
  }

  static void putVariable(ProcessBuilder process, String name, String value) throws IOException {
    String description = "the variable " + ByteText.toPrintable(name);
    process.environment().put(convertText(description, name), convertText(description, value));
  }
}
