package dev.pumphouse.embedded.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;

/**
 * The cluster and clock of one seed. Work is submitted and faults are injected until {@link
 * #FAULT_PHASE_END_MILLIS}. The cluster then runs without faults until every task has ended.
 */
final class Simulation {
  static final long LEASE_MILLIS = 1200;
  private static final long STEP_MILLIS = 20;
  private static final long FAULT_PHASE_END_MILLIS = 8000;
  private static final long DEADLINE_MILLIS = 90_000;

  /** The events that a test of many seeds must produce, to prove that the test covers them. */
  enum CoverageEvent {
    BATCH_INPUT_RERUN,
    BATCH_RESUMED,
    CALL_HANDLED,
    CALL_IN_DOUBT,
    CANCELLED,
    CLOSED,
    COMPLETED,
    CRASH_AFTER_COMMIT,
    CRASH_BEFORE_COMMIT,
    DELAY_ENDED,
    DRAINED,
    HISTORY_EVICTED,
    HOST_FAILED_A_START,
    KEY_EVICTED,
    KEY_REPEATED,
    KILLED,
    LATE_HELLO,
    LOG_DROPPED,
    LOST,
    MEMORY_FULL,
    PREFETCH,
    PREFETCH_REQUEUED,
    QUARANTINED,
    RESTORED_BATCH_RERUN,
    RESTORE_FORGOT_SESSION,
    RESTORE_FORGOT_TASK,
    RESULT_SPILLED,
    RETRY,
    SCHEDULE_RUN,
    SNAPSHOT_RECOVERY,
    TIMED_OUT,
    WARMED_UP,
    WORKER_CRASHED,
    WORKER_KILLED
  }

  final Random random;
  final InvariantChecker invariants = new InvariantChecker(this);
  final SimulatedCoordinator coordinator;
  long now = 1;
  int restoreCount;

  private final Map<CoverageEvent, Integer> eventCounts;
  private final List<SimulatedAgent> agents = new ArrayList<>();
  private final List<SimulatedClient> clients = new ArrayList<>();

  /** Scales every fault rate, so that some seeds make much progress and others fail often. */
  private final double faultRateFactor;

  Simulation(long seed, Map<CoverageEvent, Integer> eventCounts) {
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.eventCounts = eventCounts;
    this.faultRateFactor = 0.2 + 2 * random.nextDouble();
    this.coordinator = new SimulatedCoordinator(this);
    for (int i = 2 + random.nextInt(2); i > 0; i--) {
      agents.add(new SimulatedAgent(this, "agent" + i, /* gpu= */ i == 1));
    }
    for (String session : List.of("", "left", "right")) {
      clients.add(new SimulatedClient(this, session));
    }
  }

  void run() {
    while (!isFaultPhaseOver() || !isDone()) {
      if (now > DEADLINE_MILLIS) {
        throw new AssertionError(
            "the cluster did not settle. Unfinished tasks: " + invariants.getUnfinishedTasks());
      }
      now += STEP_MILLIS;
      coordinator.step();
      agents.forEach(SimulatedAgent::step);
      clients.forEach(SimulatedClient::step);
    }
    coordinator.checkFinalState();
  }

  private boolean isDone() {
    return invariants.getUnfinishedTasks().isEmpty()
        && clients.stream().allMatch(SimulatedClient::isSettled)
        && agents.stream().allMatch(SimulatedAgent::isIdle)
        && coordinator.isSettled();
  }

  boolean isFaultPhaseOver() {
    return now >= FAULT_PHASE_END_MILLIS;
  }

  /** Whether an event with the rate {@code perSecond} occurs in this step of the fault phase. */
  boolean shouldOccur(double perSecond) {
    return !isFaultPhaseOver() && random.nextDouble() < perSecond * STEP_MILLIS / 1000;
  }

  /** Like {@link #shouldOccur}, with the rate scaled by this seed's {@link #faultRateFactor}. */
  boolean shouldInjectFault(double perSecond) {
    return shouldOccur(perSecond * faultRateFactor);
  }

  boolean drawOneIn(int odds) {
    return random.nextInt(odds) == 0;
  }

  /** Picks the end time of an outage that starts now: from zero to two leases later. */
  long pickOutageEndMillis() {
    return now + random.nextLong(drawOneIn(2) ? LEASE_MILLIS / 3 : 2 * LEASE_MILLIS);
  }

  void recordCoverage(CoverageEvent event) {
    eventCounts.merge(event, 1, Integer::sum);
  }
}
