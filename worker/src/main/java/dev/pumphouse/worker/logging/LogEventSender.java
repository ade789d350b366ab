package dev.pumphouse.worker.logging;

import dev.pumphouse.task.LogLevel;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueException;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.attempt.FailureInfo;
import dev.pumphouse.worker.context.AttemptScope;
import dev.pumphouse.worker.context.LogEvent;
import dev.pumphouse.worker.pipe.AgentPipe;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sends a worker's SLF4J events to its agent. This class itself does not load SLF4J. */
public final class LogEventSender {
  private static final int MAX_EXCEPTION_BYTES = 64 << 10;
  private static final int MAX_NAME_CHARS = 1024;
  private static final byte[] NO_EXCEPTION = {};

  private static volatile @Nullable LogEventSender installed;

  private final AgentPipe agent;
  private final ValueTypes types;

  private LogEventSender(AgentPipe agent, ValueTypes types) {
    this.agent = agent;
    this.types = types;
  }

  /** Makes SLF4J bind to {@link ForwardingProvider} when it is first used. */
  public static void installProvider(AgentPipe agent, ValueTypes types) {
    installed = new LogEventSender(agent, types);
    AttemptScope.useLoggingContext();
    System.setProperty("slf4j.provider", "dev.pumphouse.worker.logging.ForwardingProvider");
    // SLF4J would otherwise announce the provider on each worker's standard error.
    System.getProperties().putIfAbsent("slf4j.internal.verbosity", "WARN");
  }

  static LogEventSender getInstalled() {
    LogEventSender sender = installed;
    if (sender == null) {
      throw new IllegalStateException("this JVM is not a worker of a session with forwardLogs()");
    }
    return sender;
  }

  void sendEvent(
      String level,
      String loggerName,
      String message,
      Map<String, String> mdc,
      @Nullable Throwable thrown,
      List<String> markers) {
    LogEvent event =
        new LogEvent(
            level,
            FailureInfo.truncateText(loggerName, MAX_NAME_CHARS),
            FailureInfo.truncateText(message, FailureInfo.MAX_STACK_CHARS),
            mdc,
            thrown == null ? NO_EXCEPTION : encodeException(thrown),
            thrown == null ? "" : FailureInfo.of(thrown).stack().stripTrailing(),
            markers);
    String text = event.loggerName() + " - " + event.message();
    agent.writeLogEvent(
        level.equals("TRACE") ? LogLevel.DEBUG : LogLevel.valueOf(level),
        thrown == null ? text : text + "\n" + event.stackTrace(),
        event.encode());
  }

  private byte[] encodeException(Throwable thrown) {
    try {
      byte[] bytes = ValueCodec.encode("the exception", thrown, types);
      return bytes.length <= MAX_EXCEPTION_BYTES ? bytes : NO_EXCEPTION;
    } catch (ValueException e) {
      return NO_EXCEPTION; // The event still has the exception as text.
    }
  }
}
