package dev.pumphouse.worker.context;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fields of a context or a log event. Each is a 4-byte length and that many bytes. */
final class Fields {
  /** Replaces the entries of a map that did not fit. Its value is their count. */
  private static final String OMITTED_KEY = "pumphouse.omitted";

  private static final int OMITTED_ENTRY_BYTES = 40;

  private Fields() {}

  static void writeBytes(ByteArrayOutputStream out, byte[] bytes) {
    out.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(bytes.length).array());
    out.writeBytes(bytes);
  }

  static void writeText(ByteArrayOutputStream out, String text) {
    writeBytes(out, text.getBytes(UTF_8));
  }

  /** Writes one field of at most {@code maxBytes}, which holds each key and value as a field. */
  static void writeMap(
      ByteArrayOutputStream out, Map<String, ? extends @Nullable String> map, int maxBytes) {
    ByteArrayOutputStream entries = new ByteArrayOutputStream();
    int omittedCount = 0;
    for (Map.Entry<String, ? extends @Nullable String> entry : map.entrySet()) {
      String text = entry.getValue();
      if (text != null) {
        byte[] key = entry.getKey().getBytes(UTF_8);
        byte[] value = text.getBytes(UTF_8);
        long size = entries.size() + 3L * Integer.BYTES + key.length + value.length;
        if (size + OMITTED_ENTRY_BYTES > maxBytes) {
          omittedCount++;
        } else {
          writeBytes(entries, key);
          writeBytes(entries, value);
        }
      }
    }
    if (omittedCount > 0) {
      writeText(entries, OMITTED_KEY);
      writeText(entries, Integer.toString(omittedCount));
    }
    writeBytes(out, entries.toByteArray());
  }

  static byte[] readBytes(ByteBuffer in) {
    int length = in.getInt();
    if (length > in.remaining()) {
      throw new IllegalArgumentException(
          "length " + length + " exceeds the " + in.remaining() + " remaining bytes");
    }
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }

  static String readText(ByteBuffer in) {
    return new String(readBytes(in), UTF_8);
  }

  static Map<String, String> readMap(ByteBuffer in) {
    Map<String, String> map = new HashMap<>();
    for (ByteBuffer entries = ByteBuffer.wrap(readBytes(in)); entries.hasRemaining(); ) {
      map.put(readText(entries), readText(entries));
    }
    return map;
  }
}
