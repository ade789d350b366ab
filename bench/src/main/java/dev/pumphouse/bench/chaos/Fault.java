package dev.pumphouse.bench.chaos;

import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * One planned fault. The plan depends only on the seed, though its effect depends on timing too.
 *
 * @param choice selects among the nodes or workers that the kind applies to
 * @param durationMillis how long a pause or a link cut lasts
 * @param awaitsProgress false for a fault that is injected during recovery from the previous one
 */
record Fault(Kind kind, int choice, long durationMillis, boolean awaitsProgress) {
  private static final int SHORT_MAX_MILLIS = 300;
  private static final double LONG_PROBABILITY = 0.025;
  private static final double OVERLAP_PROBABILITY = 0.25;

  enum Action {
    /** SIGKILL. A node is restarted at once. */
    KILL,
    /** SIGSTOP, and later SIGCONT. */
    PAUSE,
    /** The target's connections are closed, and new ones too. */
    DISCONNECT,
    /** The target's connections drop all bytes, and stay open. */
    DROP_BYTES
  }

  enum Target {
    COORDINATOR,
    AGENT,
    CLIENT,
    WORKER
  }

  /** A coordinator's link is to PostgreSQL. Kinds from which recovery takes seconds weigh less. */
  enum Kind {
    KILL_COORDINATOR(Action.KILL, Target.COORDINATOR, 3),
    KILL_AGENT(Action.KILL, Target.AGENT, 4),
    KILL_CLIENT(Action.KILL, Target.CLIENT, 2),
    KILL_WORKER(Action.KILL, Target.WORKER, 25),
    PAUSE_COORDINATOR(Action.PAUSE, Target.COORDINATOR, 7),
    PAUSE_AGENT(Action.PAUSE, Target.AGENT, 11),
    PAUSE_CLIENT(Action.PAUSE, Target.CLIENT, 5),
    PAUSE_WORKER(Action.PAUSE, Target.WORKER, 10),
    DISCONNECT_DATABASE(Action.DISCONNECT, Target.COORDINATOR, 3),
    DISCONNECT_AGENT(Action.DISCONNECT, Target.AGENT, 15),
    DISCONNECT_CLIENT(Action.DISCONNECT, Target.CLIENT, 6),
    DROP_DATABASE_BYTES(Action.DROP_BYTES, Target.COORDINATOR, 1),
    DROP_AGENT_BYTES(Action.DROP_BYTES, Target.AGENT, 6),
    DROP_CLIENT_BYTES(Action.DROP_BYTES, Target.CLIENT, 2);

    final Action action;
    final Target target;
    private final int weight;

    Kind(Action action, Target target, int weight) {
      this.action = action;
      this.target = target;
      this.weight = weight;
    }

    boolean cutsDatabaseLink() {
      return target == Target.COORDINATOR
          && (action == Action.DISCONNECT || action == Action.DROP_BYTES);
    }
  }

  /** Returns an infinite plan. A few of its faults outlast a lease. */
  static Stream<Fault> generateFaults(Random random, boolean hasDatabaseLink) {
    List<Kind> weightedKinds =
        Stream.of(Kind.values())
            .filter(kind -> hasDatabaseLink || !kind.cutsDatabaseLink())
            .flatMap(kind -> Collections.nCopies(kind.weight, kind).stream())
            .toList();
    long leaseMillis = ChaosCluster.LEASE.toMillis();
    return Stream.generate(
        () ->
            new Fault(
                weightedKinds.get(random.nextInt(weightedKinds.size())),
                random.nextInt(Integer.MAX_VALUE),
                random.nextDouble() < LONG_PROBABILITY
                    ? random.nextLong(leaseMillis * 3 / 4, leaseMillis * 2)
                    : random.nextLong(10, SHORT_MAX_MILLIS),
                random.nextDouble() >= OVERLAP_PROBABILITY));
  }
}
