package dev.pumphouse.spring;

import dev.pumphouse.client.ConnectionState;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Stats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.function.ToLongFunction;

/** Exposes {@link Stats} as meters. They are read when sampled, so they cost a task nothing. */
final class SessionMeters {
  private static final Map<String, ToLongFunction<Stats>> ENDED_COUNTS =
      Map.of(
          "completed", Stats::completedEver,
          "failed", Stats::failedEver,
          "cancelled", Stats::cancelledEver,
          "killed", Stats::killedEver,
          "timed_out", Stats::timedOutEver,
          "lost", Stats::lostEver);

  private static final Map<String, ToLongFunction<Stats>> PENDING_COUNTS =
      Map.of("queued", Stats::queued, "running", Stats::running, "unread", Stats::unread);

  private SessionMeters() {}

  static void registerMeters(Pumphouse house, MeterRegistry registry) {
    ENDED_COUNTS.forEach(
        (state, count) ->
            FunctionCounter.builder(
                    "pumphouse.tasks.ended", house, session -> count.applyAsLong(session.stats()))
                .description("Tasks that have ended, by final state")
                .tag("state", state)
                .register(registry));
    PENDING_COUNTS.forEach(
        (state, count) ->
            Gauge.builder("pumphouse.tasks.pending", () -> count.applyAsLong(house.stats()))
                .description("Tasks that are queued, running, or ended and unread")
                .tag("state", state)
                .register(registry));
    FunctionCounter.builder(
            "pumphouse.log.lines.dropped", house, session -> session.stats().logLinesDropped())
        .description("Log lines of tasks that did not reach the application")
        .register(registry);
    Gauge.builder("pumphouse.slots", () -> house.stats().slots())
        .description("Tasks that the cluster can run at a time")
        .register(registry);
    Gauge.builder(
            "pumphouse.connected",
            () -> house.getConnectionState() == ConnectionState.CONNECTED ? 1 : 0)
        .description("1 while the client is connected to the coordinator, and otherwise 0")
        .register(registry);
  }
}
