package dev.pumphouse.worker.context;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * An SLF4J event on its way from a worker to the application.
 *
 * @param level the name of an SLF4J level
 * @param exception the exception as an encoded value; empty if there is none, or it has no encoding
 * @param stackTrace the exception as text; empty if there is none
 */
@SuppressWarnings("ArrayRecordComponent")
public record LogEvent(
    String level,
    String loggerName,
    String message,
    Map<String, String> mdc,
    byte[] exception,
    String stackTrace,
    List<String> markers) {

  public static LogEvent decode(ByteBuffer in) {
    return new LogEvent(
        Fields.readText(in),
        Fields.readText(in),
        Fields.readText(in),
        Fields.readMap(in),
        Fields.readBytes(in),
        Fields.readText(in),
        readMarkers(in));
  }

  private static List<String> readMarkers(ByteBuffer in) {
    List<String> markers = new ArrayList<>();
    while (in.hasRemaining()) {
      markers.add(Fields.readText(in));
    }
    return markers;
  }

  public byte[] encode() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Fields.writeText(out, level);
    Fields.writeText(out, loggerName);
    Fields.writeText(out, message);
    Fields.writeMap(out, mdc, SubmitContext.MAX_MAP_BYTES);
    Fields.writeBytes(out, exception);
    Fields.writeText(out, stackTrace);
    for (String marker : markers) {
      Fields.writeText(out, marker);
    }
    return out.toByteArray();
  }
}
