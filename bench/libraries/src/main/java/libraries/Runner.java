package libraries;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.util.List;
import java.util.zip.CRC32;

/** One side of a comparison: a way to apply an operation to many inputs, two at a time. */
interface Runner extends Closeable {
  int SLOT_COUNT = 2;

  /** Returns {@link #describeOutput} or {@link #describeFailure} for each input, in order. */
  List<String> map(Operation operation, List<String> inputs) throws Exception;

  /**
   * Runs in the application's process, so every runner transfers the whole output. Ignores leading
   * and trailing white space, since PipesParser returns no text for a blank one.
   */
  static String describeOutput(String output) {
    String text = output.strip();
    CRC32 checksum = new CRC32();
    checksum.update(text.getBytes(UTF_8));
    return "output " + text.length() + " " + Long.toHexString(checksum.getValue());
  }

  static String describeFailure(String exceptionClassName) {
    return "failure " + exceptionClassName;
  }
}
