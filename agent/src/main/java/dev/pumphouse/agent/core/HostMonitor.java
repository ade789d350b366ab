package dev.pumphouse.agent.core;

import dev.pumphouse.common.util.Durations;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.TaskOutcome;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Decides whether an attempt failed to start because of its task or because of the host. The
 * outcome is deferred while the runner probes the host. The probe involves no session's code or
 * options, so a task that fails everywhere quarantines no agent.
 */
final class HostMonitor {
  private static final long PROBE_TIMEOUT_MILLIS = 30_000;
  private static final long MIN_PROBE_INTERVAL_MILLIS = 1000;
  private static final long MAX_PROBE_INTERVAL_MILLIS = 10_000;

  /** An embedded cluster has no other host and no operator, so its tasks must not wait for ever. */
  private static final long MAX_EMBEDDED_QUARANTINE_MILLIS = 10_000;

  private record DeferredOutcome(AssignedAttempt attempt, TaskOutcome outcome) {}

  private final AttemptRunner runner;
  private final AttemptReporter reporter;
  private final LongSupplier clock;
  private final List<DeferredOutcome> deferredOutcomes = new ArrayList<>();

  /** Whether the agent is in its coordinator's process. */
  boolean embedded;

  /** Empty unless the last probe failed. */
  private String hostFailure = "";

  private long failingSinceMillis;
  private boolean probing;

  /** How many deferred outcomes precede the running probe. It says nothing about later ones. */
  private int probedOutcomeCount;

  /** When the running probe times out, or else when the next probe of a failing host is due. */
  private long dueAtMillis = Long.MAX_VALUE;

  HostMonitor(AttemptRunner runner, AttemptReporter reporter, LongSupplier clock) {
    this.runner = runner;
    this.reporter = reporter;
    this.clock = clock;
  }

  /** Empty unless the agent must be assigned no tasks. */
  String getQuarantineReason() {
    return hostFailure.isEmpty()
            || (embedded && clock.getAsLong() - failingSinceMillis > MAX_EMBEDDED_QUARANTINE_MILLIS)
        ? ""
        : hostFailure;
  }

  /** Reports {@code outcome}, which blames the host, once a probe has confirmed or refuted that. */
  void verifyHostFailure(AssignedAttempt attempt, TaskOutcome outcome) {
    deferredOutcomes.add(new DeferredOutcome(attempt, outcome));
    if (!getQuarantineReason().isEmpty()) {
      reportOutcomes(deferredOutcomes.size());
    } else if (!probing) {
      startProbe();
    }
  }

  void tick(long now) {
    if (now < dueAtMillis) {
      return;
    }
    if (probing) {
      recordHostFailure(
          "a probe of the host has not finished within " + Durations.format(PROBE_TIMEOUT_MILLIS));
    } else {
      startProbe();
    }
  }

  private void startProbe() {
    probing = true;
    dueAtMillis = clock.getAsLong() + PROBE_TIMEOUT_MILLIS;
    probedOutcomeCount = deferredOutcomes.size();
    runner.probeHost(this::onProbed);
  }

  private void onProbed(String failure) {
    probing = false;
    if (!failure.isEmpty()) {
      recordHostFailure(failure);
      return;
    }
    hostFailure = "";
    dueAtMillis = Long.MAX_VALUE;
    reportOutcomes(probedOutcomeCount);
    if (!deferredOutcomes.isEmpty()) {
      startProbe();
    }
  }

  private void recordHostFailure(String failure) {
    long now = clock.getAsLong();
    failingSinceMillis = hostFailure.isEmpty() ? now : failingSinceMillis;
    hostFailure = failure;
    // An interval as long as the failure so far doubles with each probe.
    dueAtMillis =
        now
            + Math.max(
                MIN_PROBE_INTERVAL_MILLIS,
                Math.min(MAX_PROBE_INTERVAL_MILLIS, now - failingSinceMillis));
    reportOutcomes(deferredOutcomes.size());
  }

  /** Reports the oldest {@code count} deferred outcomes. */
  private void reportOutcomes(int count) {
    StartFailure verdict =
        getQuarantineReason().isEmpty()
            ? StartFailure.START_FAILURE_TASK
            : StartFailure.START_FAILURE_HOST;
    List<DeferredOutcome> oldest = deferredOutcomes.subList(0, count);
    for (DeferredOutcome deferred : oldest) {
      reporter.reportOutcome(
          deferred.attempt(), deferred.outcome().toBuilder().setStartFailure(verdict).build());
      reporter.outbox.requestFlush();
    }
    oldest.clear();
    probedOutcomeCount = 0;
  }
}
