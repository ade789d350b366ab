package dev.pumphouse.worker.logging;

import dev.pumphouse.worker.context.AttemptScope;
import dev.pumphouse.worker.context.SubmitContext;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** A logger with the level that the application's logger had when the task was submitted. */
final class ForwardingLogger extends LegacyAbstractLogger {
  private static final long serialVersionUID = 1L;

  private record CachedLevel(Map<String, String> logLevels, int level) {}

  private final transient LogEventSender sender;
  private final transient TaskMdcAdapter mdc;
  private transient volatile @Nullable CachedLevel cachedLevel;

  ForwardingLogger(String name, LogEventSender sender, TaskMdcAdapter mdc) {
    this.name = name;
    this.sender = sender;
    this.mdc = mdc;
  }

  @SuppressWarnings("ReferenceEquality") // A disabled call must stay as cheap as two reads.
  private boolean isEnabled(Level level) {
    Map<String, String> logLevels = AttemptScope.getLoggingContext().logLevels();
    CachedLevel cached = cachedLevel;
    if (cached == null || cached.logLevels() != logLevels) {
      cached = new CachedLevel(logLevels, SubmitContext.findLevel(logLevels, name));
      cachedLevel = cached;
    }
    return level.toInt() / 10 >= cached.level(); // SLF4J numbers its levels 0, 10, 20 and so on.
  }

  @Override
  public boolean isTraceEnabled() {
    return isEnabled(Level.TRACE);
  }

  @Override
  public boolean isDebugEnabled() {
    return isEnabled(Level.DEBUG);
  }

  @Override
  public boolean isInfoEnabled() {
    return isEnabled(Level.INFO);
  }

  @Override
  public boolean isWarnEnabled() {
    return isEnabled(Level.WARN);
  }

  @Override
  public boolean isErrorEnabled() {
    return isEnabled(Level.ERROR);
  }

  @Override
  protected @Nullable String getFullyQualifiedCallerName() {
    return null;
  }

  @Override
  protected void handleNormalizedLoggingCall(
      Level level,
      @Nullable Marker marker,
      @Nullable String pattern,
      Object @Nullable [] arguments,
      @Nullable Throwable thrown) {
    Throwable exception = thrown;
    // SLF4J has already moved a trailing exception, except from a call with one argument.
    if (exception == null && arguments != null && arguments.length == 1) {
      exception = MessageFormatter.getThrowableCandidate(arguments);
    }
    sender.sendEvent(
        level.name(),
        name,
        String.valueOf(MessageFormatter.basicArrayFormat(pattern, arguments)),
        mdc.getEntries(),
        exception,
        marker == null ? List.of() : List.of(marker.getName()));
  }
}
