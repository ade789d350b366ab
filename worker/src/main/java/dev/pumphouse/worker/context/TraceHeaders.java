package dev.pumphouse.worker.context;

import io.opentelemetry.api.baggage.propagation.W3CBaggagePropagator;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.opentelemetry.context.propagation.TextMapPropagator;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Converts between an OpenTelemetry context and W3C headers. Both ends are ours, so the
 * application's own propagators do not apply, and a worker needs no SDK.
 */
public final class TraceHeaders {
  private static final TextMapPropagator PROPAGATOR =
      TextMapPropagator.composite(
          W3CTraceContextPropagator.getInstance(), W3CBaggagePropagator.getInstance());

  private static final TextMapGetter<Map<String, String>> GETTER =
      new TextMapGetter<>() {
        @Override
        public Iterable<String> keys(Map<String, String> headers) {
          return headers.keySet();
        }

        @Override
        public @Nullable String get(@Nullable Map<String, String> headers, String name) {
          return headers == null ? null : headers.get(name);
        }
      };

  private TraceHeaders() {}

  /** Returns the headers of the calling thread's context. */
  public static Map<String, String> captureHeaders() {
    // In this order "traceparent" precedes "baggage", which alone may be too large to send.
    Map<String, String> headers = new TreeMap<String, String>().descendingMap();
    PROPAGATOR.inject(
        Context.current(), headers, (unused, name, value) -> headers.put(name, value));
    return headers;
  }

  public static Context toContext(Map<String, String> headers) {
    return PROPAGATOR.extract(Context.root(), headers, GETTER);
  }

  @SuppressWarnings("MustBeClosedChecker") // The returned scope closes it.
  public static Scope makeCurrent(Context context) {
    return context.makeCurrent()::close;
  }
}
