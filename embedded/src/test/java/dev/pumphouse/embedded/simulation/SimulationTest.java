package dev.pumphouse.embedded.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Runs the real cores of coordinator, agent and client through faults that one seed decides. Repeat
 * a seed with -Dsimulation.seed=N, or run more with -Dsimulation.seeds and -Dsimulation.firstSeed.
 */
class SimulationTest {
  @Test
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void everyInvariantHoldsThroughFaults() {
    Long singleSeed = Long.getLong("simulation.seed");
    if (singleSeed != null) {
      simulateSeed(singleSeed, new TreeMap<>());
      return;
    }
    long firstSeed = Long.getLong("simulation.firstSeed", 1);
    long seedCount = Long.getLong("simulation.seeds", 1000);
    Map<Simulation.CoverageEvent, Integer> eventCounts =
        new EnumMap<>(Simulation.CoverageEvent.class);
    for (long seed = firstSeed; seed < firstSeed + seedCount; seed++) {
      simulateSeed(seed, eventCounts);
    }
    System.out.println("Simulated " + seedCount + " seeds: " + eventCounts);
    assertThat(eventCounts).containsOnlyKeys(Simulation.CoverageEvent.values());
  }

  private static void simulateSeed(long seed, Map<Simulation.CoverageEvent, Integer> eventCounts) {
    Simulation simulation = new Simulation(seed, eventCounts);
    try {
      simulation.run();
    } catch (RuntimeException | AssertionError failure) {
      throw new AssertionError(
          "-Dsimulation.seed=" + seed + " fails at " + simulation.now + " ms: " + failure, failure);
    }
  }
}
