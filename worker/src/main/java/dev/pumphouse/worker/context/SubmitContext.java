package dev.pumphouse.worker.context;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Map;

/**
 * What the submitting thread passes to a task besides its argument.
 *
 * @param traceHeaders the W3C headers of its OpenTelemetry context
 * @param logLevels by logger name, "" for the root, the lowest enabled level; empty unless logs are
 *     forwarded
 */
public record SubmitContext(
    Map<String, String> traceHeaders, Map<String, String> logLevels, Map<String, String> mdc) {
  public static final SubmitContext EMPTY = new SubmitContext(Map.of(), Map.of(), Map.of());

  /** The values of {@code logLevels}, from the lowest level. */
  private static final String LEVEL_LETTERS = "TDIWEO";

  private static final int DEFAULT_LEVEL = LEVEL_LETTERS.indexOf('I');

  /** Three maps of this size are within the protocol's limit. */
  static final int MAX_MAP_BYTES = 10 << 10;

  public static SubmitContext decode(ByteBuffer in) {
    return in.hasRemaining()
        ? new SubmitContext(Fields.readMap(in), Fields.readMap(in), Fields.readMap(in))
        : EMPTY;
  }

  /** An empty context has no bytes. */
  public byte[] encode() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    if (!traceHeaders.isEmpty() || !logLevels.isEmpty() || !mdc.isEmpty()) {
      Fields.writeMap(out, traceHeaders, MAX_MAP_BYTES);
      Fields.writeMap(out, logLevels, MAX_MAP_BYTES);
      Fields.writeMap(out, mdc, MAX_MAP_BYTES);
    }
    return out.toByteArray();
  }

  /** Returns the value in {@code logLevels} for a level from 0 (TRACE) to 4 (ERROR), or 5 (off). */
  public static String formatLevel(int level) {
    return LEVEL_LETTERS.substring(level, level + 1);
  }

  /** Returns the lowest enabled level of a logger, which may be that of its nearest ancestor. */
  public static int findLevel(Map<String, String> logLevels, String loggerName) {
    for (String name = loggerName; ; ) {
      String letter = logLevels.get(name);
      if (letter != null || name.isEmpty()) {
        return letter == null ? DEFAULT_LEVEL : LEVEL_LETTERS.indexOf(letter);
      }
      name = name.substring(0, Math.max(0, Math.max(name.lastIndexOf('.'), name.lastIndexOf('$'))));
    }
  }
}
