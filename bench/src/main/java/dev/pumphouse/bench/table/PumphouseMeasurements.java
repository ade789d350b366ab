package dev.pumphouse.bench.table;

import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Measures Pumphouse, each time with new coordinator, agent and client processes. */
final class PumphouseMeasurements {
  /**
   * The same options as the JVM peers' client has. Memory is measured with the JVM's defaults, as
   * Ray's is with Ray's defaults.
   */
  private static final List<String> CLIENT_OPTIONS =
      List.of("-XX:-UsePerfData", "-XX:+UseParallelGC", "-Xmx3g");

  private static final int COMMAND_COUNT = 2000;

  private PumphouseMeasurements() {}

  static double measureOnCluster(Workload workload) throws IOException, InterruptedException {
    try (Testbed testbed = new Testbed()) {
      String pids =
          testbed.startCluster().stream()
              .map(process -> Long.toString(process.pid()))
              .collect(Collectors.joining(","));
      return runWorkload(workload, testbed.getClientTicket(), pids);
    }
  }

  static double measureEmbedded(Workload workload) throws IOException, InterruptedException {
    return runWorkload(workload, Path.of(""), "");
  }

  static double runWorkload(Workload workload, Path ticket, String clusterPids)
      throws IOException, InterruptedException {
    return Double.parseDouble(
        Testbed.runAndReadOutput(
            buildClientCommand(Workload.class, clusterPids, workload, ticket)));
  }

  static ProcessBuilder buildClientCommand(Class<?> main, String clusterPids, Object... arguments)
      throws IOException, InterruptedException {
    List<String> options =
        new ArrayList<>(
            List.of(arguments).contains(Workload.IDLE_MEMORY) ? List.of() : CLIENT_OPTIONS);
    options.add("-D" + Timing.QUICK_PROPERTY + "=" + Boolean.getBoolean(Timing.QUICK_PROPERTY));
    options.add("-D" + Workload.CLUSTER_PIDS_PROPERTY + "=" + clusterPids);
    return Testbed.buildApplicationCommand(options, main, arguments);
  }

  /** The median of five launches, in seconds. */
  static double measureLaunchSeconds() throws IOException, InterruptedException {
    LongStream.Builder millis = LongStream.builder();
    for (int launch = 0; launch < 5; launch++) {
      ProcessBuilder application = buildClientCommand(Workload.class, "", Workload.LAUNCH, "");
      long launchedAt = System.currentTimeMillis();
      millis.add((long) Double.parseDouble(Testbed.runAndReadOutput(application)) - launchedAt);
    }
    return Timing.getPercentile(millis.build(), 50) / 1e3;
  }

  /**
   * Returns commands per second. As for GNU parallel, the whole invocation is timed, after a
   * warm-up that checks that each line runs once.
   */
  static double measureCommandRate() throws IOException, InterruptedException {
    try (Testbed testbed = new Testbed()) {
      testbed.startCluster();
      List<String> lines = IntStream.range(0, COMMAND_COUNT).mapToObj(Integer::toString).toList();
      Path input = Files.write(testbed.directory.resolve("lines"), lines);
      Function<String, ProcessBuilder> map =
          program ->
              Testbed.buildCliCommand(
                  "map",
                  "--ticket",
                  testbed.getClientTicket(),
                  "--input",
                  input,
                  "--keep-order",
                  "--",
                  program,
                  "{}");
      for (long end = System.nanoTime() + Timing.getWarmUpNanos(10); System.nanoTime() < end; ) {
        Checks.checkState(
            Testbed.runAndReadOutput(map.apply("/bin/echo")).lines().toList().equals(lines),
            "not one run for each line");
      }
      long start = System.nanoTime();
      Testbed.runAndReadOutput(map.apply("/bin/true"));
      return COMMAND_COUNT / Timing.getSecondsSince(start);
    }
  }
}
