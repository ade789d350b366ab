package dev.pumphouse.worker.context;

import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives an attempt, or the hook that precedes it, the context of the task's submit. */
public final class AttemptScope implements Scope {
  /** Null unless this JVM is a worker that forwards its logs. */
  private static volatile @Nullable SubmitContext loggingContext;

  private final SubmitContext context;
  private @Nullable Scope mdcScope;
  private @Nullable Scope traceScope;

  private AttemptScope(SubmitContext context) {
    this.context = context;
  }

  public static AttemptScope open(byte[] encodedContext) {
    SubmitContext context = SubmitContext.decode(ByteBuffer.wrap(encodedContext));
    AttemptScope scope = new AttemptScope(context);
    if (loggingContext != null) {
      loggingContext = context; // SLF4J is loaded only if the task logs.
    } else if (!context.logLevels().isEmpty()) {
      scope.mdcScope = new MdcScope(context.mdc()); // In manual mode, SLF4J is the application's.
    }
    if (!context.traceHeaders().isEmpty() && hasOpenTelemetry()) {
      scope.traceScope = TraceHeaders.makeCurrent(TraceHeaders.toContext(context.traceHeaders()));
    }
    return scope;
  }

  /** A session's own {@code classPath} may lack it, and then no task can read the context. */
  private static boolean hasOpenTelemetry() {
    try {
      Class.forName("io.opentelemetry.api.trace.Span", false, AttemptScope.class.getClassLoader());
      return true;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  /** From now on, scopes set {@link #getLoggingContext} and not the MDC. */
  public static void useLoggingContext() {
    loggingContext = SubmitContext.EMPTY;
  }

  /** The context of the running attempt, which is a new object for each attempt. */
  public static SubmitContext getLoggingContext() {
    SubmitContext current = loggingContext;
    return current == null ? SubmitContext.EMPTY : current;
  }

  @Override
  public void close() {
    if (traceScope != null) {
      traceScope.close();
    }
    if (mdcScope != null) {
      mdcScope.close();
    } else if (loggingContext != null) {
      loggingContext = new SubmitContext(Map.of(), context.logLevels(), Map.of());
    }
  }
}
