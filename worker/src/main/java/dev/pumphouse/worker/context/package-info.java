/**
 * The trace context, MDC and log levels that go from a submit to its task, and the log events that
 * come back. It uses no other package of Pumphouse, and loads SLF4J or OpenTelemetry only for a
 * context that needs it.
 */
@NullMarked
package dev.pumphouse.worker.context;

import org.jspecify.annotations.NullMarked;
