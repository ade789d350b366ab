package dev.pumphouse.client.internal.telemetry;

import com.google.protobuf.ByteString;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueException;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.context.LogEvent;
import dev.pumphouse.worker.context.MdcScope;
import dev.pumphouse.worker.context.Scope;
import dev.pumphouse.worker.context.SubmitContext;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.MarkerFactory;
import org.slf4j.event.Level;
import org.slf4j.spi.LoggingEventBuilder;

/** Logs a task's lines and events to the application's loggers. */
public final class LogForwarder {
  private static final String TASK_LOGGER = "pumphouse.task";
  private static final String TASK_ID_KEY = "pumphouse.task.id";

  /** Stands for an exception that has no copy here. Its message is the original's stack trace. */
  private static final class WorkerException extends Exception {
    private static final long serialVersionUID = 1L;

    WorkerException(String stackTrace) {
      super(stackTrace, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
    }
  }

  private LogForwarder() {}

  /** Earlier versions ignore the system property by which a worker chooses its provider. */
  public static void checkSlf4jVersion() {
    if (Arrays.stream(LoggerFactory.class.getFields())
        .noneMatch(field -> field.getName().equals("PROVIDER_PROPERTY_KEY"))) {
      throw new IllegalStateException("forwardLogs() needs slf4j-api 2.0.9 or later");
    }
  }

  static Scope enterMdc(Map<String, String> mdc, String taskId) {
    Map<String, String> entries = new HashMap<>(mdc);
    entries.put(TASK_ID_KEY, taskId);
    return new MdcScope(entries);
  }

  static void logLine(LogLine line, String taskId, ByteString submitContext, ValueTypes types) {
    LogEvent event =
        line.getEvent().isEmpty()
            ? toEvent(line, SubmitContext.decode(submitContext.asReadOnlyByteBuffer()).mdc())
            : LogEvent.decode(line.getEvent().asReadOnlyByteBuffer());
    try (Scope unused = enterMdc(event.mdc(), taskId)) {
      LoggingEventBuilder builder =
          LoggerFactory.getLogger(event.loggerName()).atLevel(Level.valueOf(event.level()));
      for (String marker : event.markers()) {
        builder = builder.addMarker(MarkerFactory.getDetachedMarker(marker));
      }
      builder.setCause(decodeException(event, types)).log(event.message());
    }
  }

  /** For a line from {@code runtime.log} or from a standard stream. */
  private static LogEvent toEvent(LogLine line, Map<String, String> mdc) {
    String level = line.getLevel();
    String loggerName = TASK_LOGGER;
    if (level.equals("STDOUT")) {
      level = "INFO";
      loggerName += ".stdout";
    } else if (level.equals("STDERR")) {
      level = "WARN";
      loggerName += ".stderr";
    }
    return new LogEvent(level, loggerName, line.getText(), mdc, new byte[0], "", List.of());
  }

  private static @Nullable Throwable decodeException(LogEvent event, ValueTypes types) {
    try {
      if (event.exception().length > 0) {
        return (Throwable)
            ValueCodec.decode("the exception", ByteBuffer.wrap(event.exception()), types);
      }
    } catch (ValueException e) {
      // The event also has the exception as text.
    }
    return event.stackTrace().isEmpty() ? null : new WorkerException(event.stackTrace());
  }
}
