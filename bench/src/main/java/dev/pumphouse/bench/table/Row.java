package dev.pumphouse.bench.table;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.List;
import java.util.concurrent.Callable;

/** A row of the table: one workload, measured on Pumphouse and on its baselines. */
public record Row(
    String name,
    String title,
    String unit,
    Callable<Double> measurement,
    List<Baseline> baselines) {
  /**
   * Another system's measurement of the same workload.
   *
   * @param minRatio the minimum acceptable ratio in Pumphouse's favour; 0 if there is none
   */
  public record Baseline(String name, double minRatio, Callable<Double> measurement) {}

  private Row(
      String name, String title, String unit, Callable<Double> measurement, Baseline... baselines) {
    this(name, title, unit, measurement, List.of(baselines));
  }

  /** Prints the median of {@code runCount} runs. If {@code alone}, no baseline runs. */
  public void measure(Table table, boolean alone, int runCount) throws Exception {
    List<Baseline> measuredBaselines = alone ? List.of() : baselines;
    ListMultimap<String, Double> values = ArrayListMultimap.create();
    // Alternate the measurements, so that a slow period of the machine affects both sides.
    for (int run = 0; run < runCount; run++) {
      values.put(name, measurement.call());
      for (Baseline baseline : measuredBaselines) {
        if (run == 0 || baseline.minRatio() > 0) {
          values.put(baseline.name(), baseline.measurement().call());
        }
      }
    }
    table.printRow(
        title,
        unit,
        values.get(name),
        measuredBaselines.stream()
            .map(
                baseline ->
                    new Table.Comparison(
                        baseline.name(), values.get(baseline.name()), baseline.minRatio()))
            .toList());
  }

  public static List<Row> listRows() {
    Callable<Double> hazelcast =
        () -> BaselineMeasurements.measureJvmPeer("hazelcast", "throughput");
    return List.of(
        new Row(
            "submit",
            "Tiny tasks, one submit each",
            "/s",
            () -> PumphouseMeasurements.measureOnCluster(Workload.SUBMIT),
            new Baseline(
                "Hazelcast durable executor",
                2,
                () -> BaselineMeasurements.measureJvmPeer("hazelcast-durable", "throughput")),
            new Baseline("Hazelcast executor", 0, hazelcast),
            new Baseline(
                "Ray", 0, () -> BaselineMeasurements.measurePythonPeer("ray", "throughput")),
            new Baseline(
                "Celery", 0, () -> BaselineMeasurements.measurePythonPeer("celery", "throughput")),
            new Baseline(
                "JobRunr", 0, () -> BaselineMeasurements.measureJvmPeer("jobrunr", "throughput"))),
        new Row(
            "map",
            "Tiny tasks through map",
            "/s",
            () -> PumphouseMeasurements.measureOnCluster(Workload.MAP),
            new Baseline("Hazelcast executor", 1, hazelcast)),
        new Row(
            "records",
            "Records through map",
            "/s",
            () -> PumphouseMeasurements.measureOnCluster(Workload.MAP_RECORDS),
            new Baseline(
                "Integers through map",
                0.25,
                () -> PumphouseMeasurements.measureOnCluster(Workload.MAP_BESIDE_RECORDS))),
        new Row(
            "round-trip",
            "Round trip, p50",
            "µs",
            () -> PumphouseMeasurements.measureOnCluster(Workload.ROUND_TRIP),
            new Baseline(
                "db-scheduler",
                1.5,
                () -> BaselineMeasurements.measureJvmPeer("db-scheduler", "latency")),
            new Baseline(
                "Ray", 1.5, () -> BaselineMeasurements.measurePythonPeer("ray", "latency")),
            new Baseline(
                "Hazelcast executor",
                0,
                () -> BaselineMeasurements.measureJvmPeer("hazelcast", "latency"))),
        new Row(
            "embedded",
            "Round trip, embedded",
            "µs",
            () -> PumphouseMeasurements.measureEmbedded(Workload.EMBEDDED_ROUND_TRIP),
            new Baseline(
                "Python Pool",
                0.5,
                () -> BaselineMeasurements.measurePythonPeer("pool-fork", "latency"))),
        new Row(
            "fresh",
            "Fresh JVM for each task",
            "/s",
            () -> PumphouseMeasurements.measureOnCluster(Workload.FRESH_JVM),
            new Baseline(
                "Ray, max_calls=1",
                7,
                () -> BaselineMeasurements.measurePythonPeer("ray", "isolated")),
            new Baseline("Empty JVM starts", 1 / 3.0, BaselineMeasurements::measureEmptyJvmRate),
            new Baseline(
                "Python Pool, forking",
                0,
                () -> BaselineMeasurements.measurePythonPeer("pool-fork", "isolated"))),
        new Row(
            "first-task",
            "First task on an idle pool",
            "ms",
            () -> PumphouseMeasurements.measureOnCluster(Workload.FIRST_TASK),
            new Baseline("An empty JVM's start", 3, BaselineMeasurements::measureEmptyJvmMillis)),
        new Row(
            "calls",
            "Handler calls from 2 tasks",
            "/s",
            () -> PumphouseMeasurements.measureOnCluster(Workload.CALLS),
            new Baseline(
                "Dask actor", 2, () -> BaselineMeasurements.measurePythonPeer("dask", "callback")),
            new Baseline(
                "Ray actor", 2, () -> BaselineMeasurements.measurePythonPeer("ray", "callback"))),
        new Row(
            "payload",
            "64 KiB in and out",
            "/s",
            () -> PumphouseMeasurements.measureOnCluster(Workload.PAYLOAD),
            new Baseline(
                "db-scheduler",
                2,
                () -> BaselineMeasurements.measureJvmPeer("db-scheduler", "payload")),
            new Baseline(
                "Hazelcast executor",
                0,
                () -> BaselineMeasurements.measureJvmPeer("hazelcast", "payload"))),
        new Row(
            "commands",
            "Commands through pumphouse map",
            "/s",
            PumphouseMeasurements::measureCommandRate,
            new Baseline(
                "GNU parallel",
                2,
                () -> BaselineMeasurements.measurePythonPeer("parallel", "command")),
            new Baseline(
                "xargs", 0, () -> BaselineMeasurements.measurePythonPeer("xargs", "command"))),
        new Row(
            "scripts",
            "5,000 different scripts",
            "/s",
            () -> PumphouseMeasurements.measureOnCluster(Workload.SCRIPTS),
            new Baseline("One compiler call each", 10, BaselineMeasurements::measureCompilerRate)),
        new Row(
            "launch",
            "Launch to first result, embedded",
            "s",
            PumphouseMeasurements::measureLaunchSeconds,
            new Baseline(
                "Hazelcast",
                1.3,
                () -> BaselineMeasurements.measureJvmPeer("hazelcast", "startup"))),
        new Row(
            "memory",
            "Idle memory, all processes",
            "MiB",
            () -> PumphouseMeasurements.measureOnCluster(Workload.IDLE_MEMORY),
            new Baseline(
                "Ray",
                1.5,
                () -> BaselineMeasurements.runDriver("pss_mib", "python", "ray", "startup"))));
  }
}
