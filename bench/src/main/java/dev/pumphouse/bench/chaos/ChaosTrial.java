package dev.pumphouse.bench.chaos;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.testkit.PostgresServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Runs batches through random faults: half on SQLite, and half on PostgreSQL with a standby. */
public final class ChaosTrial {
  private static final int DEFAULT_FAULT_COUNT = 1000;

  /** The progress that most faults wait for, counted from the previous fault. */
  private static final int OUTCOMES_BETWEEN_FAULTS = 100;

  private static final int STALL_TIMEOUT_SECONDS = 60;

  private final ChaosCluster cluster;
  private final FaultInjector injector;
  private final Path logDirectory;

  private ChaosTrial(ChaosCluster cluster, Path logDirectory) {
    this.cluster = cluster;
    this.logDirectory = logDirectory;
    injector = new FaultInjector(cluster, logDirectory.resolve("faults.log"));
  }

  public static void run() throws Exception {
    long seed = Long.getLong("bench.seed", System.currentTimeMillis());
    int faultCount = Integer.getInteger("bench.faults", DEFAULT_FAULT_COUNT);
    System.out.printf("chaos: seed %d, %,d faults%n", seed, faultCount);
    Random random = new Random(seed);
    Path postgresPrograms =
        PostgresServer.findPrograms()
            .orElseThrow(
                () -> new IllegalStateException("chaos needs PostgreSQL's server programs"));
    int sqliteCount =
        switch (System.getProperty("bench.store", "")) {
          case "" -> faultCount / 2;
          case "sqlite" -> faultCount;
          case "postgresql" -> 0;
          default -> throw new IllegalArgumentException("bench.store must be sqlite or postgresql");
        };
    if (sqliteCount > 0) {
      runOnStore("sqlite", null, random, sqliteCount);
    }
    if (sqliteCount < faultCount) {
      try (PostgresServer postgres = new PostgresServer(postgresPrograms)) {
        runOnStore("postgresql", postgres.newDatabase(), random, faultCount - sqliteCount);
      }
    }
  }

  private static void runOnStore(
      String storeName, PostgresServer.@Nullable Database database, Random random, int faultCount)
      throws Exception {
    List<Fault> faults = Fault.generateFaults(random, database != null).limit(faultCount).toList();
    Path logDirectory = Testbed.ROOT.resolve("bench/target/chaos-" + storeName);
    long startNanos = System.nanoTime();
    ChaosCluster cluster = new ChaosCluster(logDirectory);
    try (cluster) {
      cluster.start(database);
      new ChaosTrial(cluster, logDirectory).injectFaults(faults);
      cluster.checkBrokenAgentWasQuarantined();
    }
    Multiset<Fault.Kind> faultCounts = EnumMultiset.create(Fault.Kind.class);
    faults.forEach(fault -> faultCounts.add(fault.kind()));
    System.out.printf(
        "chaos on %s: %s in %.0f s. None is left of the %,d child processes that were seen. Faults:"
            + " %s%n",
        storeName,
        cluster.outcomeLog.checkOutcomes(),
        Timing.getSecondsSince(startNanos),
        cluster.countObservedProcesses(),
        faultCounts);
  }

  private void injectFaults(List<Fault> faults) throws Exception {
    OutcomeLog log = cluster.outcomeLog;
    waitUntil("the first outcome", () -> log.countOutcomes() > 0);
    for (Fault fault : faults) {
      if (fault.awaitsProgress()) {
        long requiredCount = log.countOutcomes() + OUTCOMES_BETWEEN_FAULTS;
        waitUntil("outcome " + requiredCount, () -> log.countOutcomes() >= requiredCount);
      }
      waitUntil("a target for " + fault, () -> injector.tryInjectFault(fault));
    }
    log.limitBatchCount();
    waitUntil("the client's exit", () -> !cluster.getClient().getProcess().isAlive());
    cluster.checkNodesAreAlive();
  }

  /** Meanwhile ends the faults that are due. */
  private void waitUntil(String description, Callable<Boolean> condition) throws Exception {
    long startNanos = System.nanoTime();
    while (!condition.call()) {
      Checks.checkState(
          Timing.getSecondsSince(startNanos) < STALL_TIMEOUT_SECONDS,
          "timed out waiting for " + description + ": see " + logDirectory);
      Thread.sleep(10);
      injector.endExpiredFaults();
      cluster.checkNodesAreAlive();
    }
  }
}
