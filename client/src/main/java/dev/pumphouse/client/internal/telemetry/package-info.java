/**
 * Passes tasks' logs to the application's loggers, and reports attempts as OpenTelemetry spans. It
 * may use the packages of {@code core}.
 */
@NullMarked
package dev.pumphouse.client.internal.telemetry;

import org.jspecify.annotations.NullMarked;
