package dev.pumphouse.embedded.simulation;

import java.util.ArrayDeque;

/**
 * One direction of a stream. Preserves order, but may stall, or lose every frame after some point.
 */
final class SimulatedChannel {
  private record Delivery(long dueMillis, Runnable action) {}

  private final Simulation simulation;
  private final ArrayDeque<Delivery> inFlight = new ArrayDeque<>();
  private long stalledUntilMillis;
  private boolean broken;

  SimulatedChannel(Simulation simulation) {
    this.simulation = simulation;
  }

  void send(Runnable onDelivery) {
    if (!broken) {
      inFlight.add(new Delivery(simulation.now + simulation.random.nextInt(30), onDelivery));
    }
  }

  void stall() {
    stalledUntilMillis = simulation.pickOutageEndMillis();
  }

  /** Loses a random suffix of the frames in flight, and every frame that is sent later. */
  void breakConnection() {
    broken = true;
    for (int lostCount = simulation.random.nextInt(inFlight.size() + 1);
        lostCount > 0;
        lostCount--) {
      inFlight.removeLast();
    }
  }

  /** Runs {@code onEnd} at the receiver, after the frames that are still in flight. */
  void close(Runnable onEnd) {
    broken = true;
    inFlight.add(new Delivery(simulation.now, onEnd));
  }

  void deliverDueFrames() {
    while (simulation.now >= stalledUntilMillis
        && !inFlight.isEmpty()
        && inFlight.element().dueMillis() <= simulation.now) {
      inFlight.remove().action().run();
    }
  }

  boolean isDrained() {
    return broken && inFlight.isEmpty();
  }
}
