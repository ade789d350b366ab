package dev.pumphouse.cli.server;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pumphouse.coordinator.CoordinatorServer;
import dev.pumphouse.coordinator.CoordinatorServer.LeadershipState;
import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.SessionInfo;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * A coordinator's Prometheus metrics. A standby reports zero for the cluster's gauges, so that the
 * sum over all coordinators is correct.
 */
final class CoordinatorMetrics implements AutoCloseable {
  private static final long STATUS_TIMEOUT_SECONDS = 5;

  private final CoordinatorServer coordinator;
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final JvmGcMetrics gcMetrics = new JvmGcMetrics();
  private volatile ClusterStatus status = ClusterStatus.getDefaultInstance();

  CoordinatorMetrics(CoordinatorServer coordinator) {
    this.coordinator = coordinator;
    Stream.of(
            gcMetrics,
            new JvmMemoryMetrics(),
            new JvmThreadMetrics(),
            new ProcessorMetrics(),
            new UptimeMetrics())
        .forEach(binder -> binder.bindTo(registry));
    Timer commitTimer =
        Timer.builder("pumphouse.commit")
            .description("The time that each commit to the store takes")
            .serviceLevelObjectives(
                Stream.of(1, 5, 25, 100, 500, 2500)
                    .map(Duration::ofMillis)
                    .toArray(Duration[]::new))
            .register(registry);
    coordinator.setCommitTimer(nanos -> commitTimer.record(nanos, NANOSECONDS));

    registerGauge(
        "leader",
        "1 while this coordinator leads",
        unused -> coordinator.getLeadershipState() == LeadershipState.LEADING ? 1 : 0);
    registerGauge(
        "tasks", "Live tasks", snapshot -> snapshot.getCounts().getQueued(), "state", "queued");
    registerGauge(
        "tasks", "Live tasks", snapshot -> snapshot.getCounts().getRunning(), "state", "running");
    registerFinishedCounter("completed", Counts::getCompleted);
    registerFinishedCounter("failed", Counts::getFailed);
    registerFinishedCounter("cancelled", Counts::getCancelled);
    registerFinishedCounter("killed", Counts::getKilled);
    registerFinishedCounter("timed_out", Counts::getTimedOut);
    registerFinishedCounter("lost", Counts::getLost);
    registerGauge(
        "oldest.waiting.seconds",
        "The age of the task that has waited longest",
        snapshot -> snapshot.getOldestWaitingMillis() / 1000.0);
    registerGauge(
        "agents",
        "Agents",
        snapshot -> streamConnectedAgents(snapshot).count(),
        "state",
        "connected");
    registerGauge(
        "agents",
        "Agents",
        snapshot -> snapshot.getAgentsCount() - streamConnectedAgents(snapshot).count(),
        "state",
        "away");
    registerGauge(
        "agents.quarantined",
        "Connected agents whose host cannot run tasks",
        snapshot ->
            streamConnectedAgents(snapshot)
                .filter(agent -> !agent.getQuarantineReason().isEmpty())
                .count());
    registerGauge(
        "slots",
        "The slots of connected agents",
        snapshot -> streamConnectedAgents(snapshot).mapToInt(AgentInfo::getSlots).sum());
    registerGauge(
        "slots.busy",
        "The slots that run a task",
        snapshot -> streamConnectedAgents(snapshot).mapToInt(AgentInfo::getBusySlots).sum());
    registerGauge(
        "sessions", "Sessions", CoordinatorMetrics::countAttachedSessions, "state", "attached");
    registerGauge(
        "sessions",
        "Sessions",
        snapshot -> snapshot.getSessionsCount() - countAttachedSessions(snapshot),
        "state",
        "detached");
    registerGauge(
        "unread.outcomes",
        "Outcomes that no client has read",
        snapshot -> snapshot.getSessionsList().stream().mapToLong(SessionInfo::getUnread).sum());
    registerGauge("schedules", "Schedules", ClusterStatus::getSchedules);
  }

  private static Stream<AgentInfo> streamConnectedAgents(ClusterStatus snapshot) {
    return snapshot.getAgentsList().stream().filter(AgentInfo::getConnected);
  }

  private static long countAttachedSessions(ClusterStatus snapshot) {
    return snapshot.getSessionsList().stream().filter(SessionInfo::getAttached).count();
  }

  private void registerGauge(
      String name,
      String description,
      ToDoubleFunction<ClusterStatus> valueFunction,
      String... tags) {
    Gauge.builder("pumphouse." + name, () -> valueFunction.applyAsDouble(status))
        .description(description)
        .tags(tags)
        .register(registry);
  }

  private void registerFinishedCounter(String state, ToDoubleFunction<Counts> valueFunction) {
    FunctionCounter.builder(
            "pumphouse.tasks.finished",
            coordinator,
            server -> valueFunction.applyAsDouble(server.getOutcomeCounts()))
        .description("Tasks that have ended, while this process led")
        .tag("state", state)
        .register(registry);
  }

  /**
   * Returns the metrics in Prometheus's text format. All cluster metrics come from one snapshot.
   */
  synchronized String scrape() {
    status =
        coordinator
            .getStatus()
            .orTimeout(STATUS_TIMEOUT_SECONDS, SECONDS)
            // On a timeout, keep the last status: gauges that fell to zero would fire alerts.
            .exceptionally(
                failure ->
                    failure instanceof TimeoutException
                        ? status
                        : ClusterStatus.getDefaultInstance())
            .join();
    return registry.scrape();
  }

  @Override
  public void close() {
    gcMetrics.close();
    registry.close();
  }
}
