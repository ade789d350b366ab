package dev.pumphouse.common.protocol;

import dev.pumphouse.proto.LogLine;

/** Creates the log lines that replace dropped lines. */
public final class LogMarkers {
  private LogMarkers() {}

  public static LogLine createDroppedMarker(long lineCount) {
    return LogLine.newBuilder()
        .setLevel("WARN")
        .setText("[log cut: " + lineCount + (lineCount == 1 ? " line" : " lines") + " dropped]")
        .setDropped(lineCount)
        .build();
  }
}
