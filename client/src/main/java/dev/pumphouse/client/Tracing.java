package dev.pumphouse.client;

import dev.pumphouse.client.internal.telemetry.AttemptTracer;
import io.opentelemetry.api.OpenTelemetry;

/**
 * The argument of {@link PumphouseBuilder#tracing}. Only this class refers to OpenTelemetry, which
 * is an optional dependency.
 */
public final class Tracing {
  final AttemptTracer tracer;

  private Tracing(AttemptTracer tracer) {
    this.tracer = tracer;
  }

  /** Spans are created in the application, with this instance's SDK. Workers need none. */
  public static Tracing openTelemetry(OpenTelemetry openTelemetry) {
    return new Tracing(new AttemptTracer(openTelemetry.getTracer("dev.pumphouse")));
  }
}
