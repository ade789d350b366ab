package dev.pumphouse.embedded.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.state.MemoryUsage;
import dev.pumphouse.coordinator.core.state.MemoryUsage.Category;
import java.util.List;

/** Checks the bytes that a core counts against a recount, and against the core's limits. */
final class MemoryAssertions {
  /** Simulated clients ignore backpressure when they submit single tasks, or a batch's window. */
  private static final long MAX_OVERSHOOT_BYTES = 128 << 10;

  private MemoryAssertions() {}

  /** Returns a limit that fits the resident state, but rarely the keys, history and tasks too. */
  static long drawSmallLimit(Simulation simulation) {
    return simulation.random.nextLong(48 << 10, 128 << 10);
  }

  /** Must be called between transactions. */
  static void checkUsage(Simulation simulation, CoordinatorCore core, CoordinatorLimits limits) {
    MemoryUsage usage = core.getMemoryUsage();
    assertWithin("the history", usage.getBytes(Category.HISTORY), limits.getMaxHistoryBytes());
    assertWithin("ended logs", usage.getBytes(Category.LOGS), limits.getMaxEndedLogBytes());
    assertWithin("live logs", usage.liveLogBytes, limits.getMaxLiveLogBytes());
    assertWithin(
        "the total", usage.getTotalBytes(), limits.getHardLimitBytes() + MAX_OVERSHOOT_BYTES);
    if (core.getMillisUntilDue() > 0) { // Otherwise an eviction may be under way.
      assertWithin(
          "keys",
          usage.getBytes(Category.KEYS),
          limits.getMaxKeyBytes(usage.getBytes(Category.RESIDENT)));
    }
    if (usage.getTotalBytes() > limits.memoryBytes()) {
      simulation.recordCoverage(Simulation.CoverageEvent.MEMORY_FULL);
    }
    if (simulation.drawOneIn(100)) {
      // A core that reads a snapshot counts each object once, in its present state.
      CoordinatorCore recounted = new CoordinatorCore(limits);
      core.takeSnapshot().writeTo(recounted::restoreCommit);
      assertSameUsage("live and recounted", core, recounted);
    }
  }

  private static void assertWithin(String subject, long bytes, long maxBytes) {
    if (bytes < 0 || bytes > maxBytes) {
      throw new AssertionError(
          bytes + " bytes are counted for " + subject + ", whose limit is " + maxBytes);
    }
  }

  static void assertSameUsage(
      String description, CoordinatorCore actual, CoordinatorCore expected) {
    for (Category category : Category.values()) {
      assertThat(actual.getMemoryUsage().getBytes(category))
          .as("the %s bytes of the states %s", category, description)
          .isEqualTo(expected.getMemoryUsage().getBytes(category));
    }
  }

  /** Must be called once every task has ended and has been read. */
  static void assertNothingPending(CoordinatorCore core) {
    MemoryUsage usage = core.getMemoryUsage();
    assertThat(List.of(usage.getBytes(Category.PENDING), usage.liveLogBytes, usage.callBytes))
        .as("the bytes of pending tasks, live logs and calls")
        .containsOnly(0L);
  }
}
