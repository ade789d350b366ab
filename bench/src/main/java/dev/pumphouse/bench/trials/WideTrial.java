package dev.pumphouse.bench.trials;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Pipeline;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.bench.harness.TinyTasks;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Subscription;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.testkit.PostgresServer;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * Runs many kinds of load, each at its base size and at ten times that size, to reveal superlinear
 * costs.
 */
public record WideTrial(Testbed testbed) {
  record Order(long id, String customer, double amount, List<String> items)
      implements Serializable {}

  @FunctionalInterface
  private interface Load {
    /** Runs the load, and returns a note to print after its time, or an empty string. */
    String run(int size) throws Exception;
  }

  public static void run() throws Exception {
    System.out.println("| Load | Usual size | Its time | Ten times the size |\n|---|--:|--:|--:|");
    try (Testbed testbed = new Testbed()) {
      testbed.startCluster();
      new WideTrial(testbed).runClusterLoads();
    }
    try (PostgresServer postgres = new PostgresServer(PostgresServer.findPrograms().orElseThrow());
        Testbed testbed = new Testbed()) {
      testbed.startCluster("--store", postgres.newDatabase().url());
      try (Pumphouse house = Testbed.newWorkerReusingBuilder().connect(testbed.getClientTicket())) {
        printRow(
            "Tiny tasks, with PostgreSQL as the store",
            50_000,
            n -> runEchoTasks(house, n, i -> i));
        printRow(
            "Round trips one after another, on PostgreSQL", 200, n -> runSequentialTasks(house, n));
      }
    }
    try (Testbed testbed = new Testbed()) {
      testbed.startCoordinator(testbed.buildCoordinatorCommand());
      try (Proxy proxy = new Proxy(testbed.getPort(), /* delayMillis= */ 10)) {
        testbed.startAgent(Testbed.SLOTS, "--address", proxy.getAddress());
        try (Pumphouse house =
            Testbed.newWorkerReusingBuilder()
                .addresses(proxy.getAddress())
                .connect(testbed.getClientTicket())) {
          printRow(
              "Tasks of 1 ms, 20 ms round trip on both links",
              1000,
              n -> runSleepingTasks(house, n, () -> 1));
          printRow("Tiny tasks on those links", 20_000, n -> runEchoTasks(house, n, i -> i));
        }
      }
    }
  }

  private void runClusterLoads() throws Exception {
    try (Pumphouse house = Testbed.newWorkerReusingBuilder().connect(testbed.getClientTicket())) {
      Pipeline<Integer> pipeline = Pipeline.ofIncrements(house, 4096);
      AtomicLong completedCount = new AtomicLong();
      Timing.repeatFor(
          SECONDS.toNanos(1),
          () -> {
            pipeline.run();
            completedCount.incrementAndGet();
          });
      pipeline.drain();
      System.out.printf(
          "| Tiny tasks in the first second of a cold cluster | | %,d tasks | |%n",
          completedCount.get());
      Timing.repeatFor(Timing.getWarmUpNanos(6), pipeline);
      pipeline.drain();

      Random random = new Random(1);
      printRow("Tasks of 1 ms", 1000, n -> runSleepingTasks(house, n, () -> 1));
      printRow("Tasks of 100 ms", 10, n -> runSleepingTasks(house, n, () -> 100));
      printRow(
          "Tasks of 1 to 200 ms, most short",
          100,
          n ->
              runSleepingTasks(
                  house,
                  n,
                  () -> random.nextInt(20) == 0 ? 1 + random.nextInt(200) : 1 + random.nextInt(5)));
      printRow(
          "Records in and out",
          10_000,
          n ->
              runEchoTasks(
                  house, n, i -> new Order(i, "Zoë " + i, i / 4.0, List.of("a", "b" + i))));
      printRow(
          "Elements of a list, in and out 10 times",
          20_000,
          n ->
              runEchoTasks(
                  house, 10, i -> new ArrayList<>(IntStream.range(i, i + n).boxed().toList())));
      printRow("Blackboard keys, each read by 10 tasks", 1000, n -> readManyKeys(house, n));
      printRow("Megabytes in one key, read by 10 tasks", 5, n -> readLargeValue(house, n));
      printRow("Log lines from 100 tasks", 20_000, n -> runLoggingTasks(house, n));
    }
    printRow("Clients at once, 1,000 tasks each", 5, this::runConcurrentClients);
    printRow("Jars of 300 KiB on the class path, 10 fresh JVMs", 30, this::runWithManyJars);
  }

  private static void printRow(String title, int baseSize, Load load) throws Exception {
    load.run(baseSize); // Warm up, so that the first measurement is not of cold code.
    System.out.printf(
        "| %s | %,d | %s | %s |%n",
        title, baseSize, timeLoad(load, baseSize), timeLoad(load, 10 * baseSize));
  }

  private static String timeLoad(Load load, int size) throws Exception {
    long start = System.nanoTime();
    String note = load.run(size);
    return Timing.formatValue(Timing.getSecondsSince(start), "s")
        + (note.isEmpty() ? "" : " (" + note + ")");
  }

  /**
   * The tasks sleep, so that slot utilisation depends on the pool and not on the number of cores.
   */
  private static String runSleepingTasks(Pumphouse house, int tasks, IntSupplier millis) {
    long start = System.nanoTime();
    List<Long> taskNanos =
        house
            .map(
                IntStream.generate(millis).limit(tasks).boxed().toList(),
                (runtime, length) -> {
                  long startNanos = System.nanoTime();
                  Thread.sleep(length);
                  return System.nanoTime() - startNanos;
                })
            .results();
    return "slots %.0f%% busy"
        .formatted(
            100.0
                * taskNanos.stream().mapToLong(nanos -> nanos).sum()
                / Testbed.SLOTS
                / (System.nanoTime() - start));
  }

  private static <T> String runEchoTasks(Pumphouse house, int tasks, IntFunction<T> value) {
    Iterable<T> values = () -> IntStream.range(0, tasks).mapToObj(value).iterator();
    Checks.checkState(
        house.map(values, TinyTasks.<T>echo()).stream()
                .filter(outcome -> outcome.input().equals(outcome.resultOrNull()))
                .count()
            == tasks,
        "a wrong result");
    return "";
  }

  private static String runSequentialTasks(Pumphouse house, int tasks) {
    Pipeline<Integer> pipeline = Pipeline.ofIncrements(house, 1);
    IntStream.range(0, tasks).forEach(n -> pipeline.run());
    return "";
  }

  private static String readManyKeys(Pumphouse house, int keys) {
    IntStream.range(0, keys).forEach(key -> house.publish("key " + key, keys + key));
    List<Boolean> matches =
        house
            .map(
                Collections.nCopies(10, keys),
                (runtime, count) ->
                    IntStream.range(0, count)
                        .allMatch(
                            key -> Objects.equals(runtime.getValue("key " + key), count + key)))
            .results();
    Checks.checkState(!matches.contains(false), "a wrong value");
    return "";
  }

  private static String readLargeValue(Pumphouse house, int megabytes) {
    house.publish("large", new byte[megabytes * 1_000_000]);
    List<Integer> sizes =
        house
            .map(
                Collections.nCopies(10, "large"),
                (runtime, key) -> requireNonNull(runtime.getValue(byte[].class, key)).length)
            .results();
    Checks.checkState(
        sizes.equals(Collections.nCopies(10, megabytes * 1_000_000)), "a wrong value");
    house.publish("large", null);
    return "";
  }

  private static String runLoggingTasks(Pumphouse house, int lines) {
    AtomicLong receivedCount = new AtomicLong();
    Subscription subscription =
        house.onLog(
            (task, level, line) -> receivedCount.addAndGet(line.startsWith("line") ? 1 : 0));
    try (subscription) {
      house
          .map(
              Collections.nCopies(100, lines / 100),
              (runtime, count) -> {
                IntStream.range(0, count)
                    .forEach(
                        line ->
                            System.out.println("line " + line + " of a task that has much to say"));
                return count;
              })
          .results();
    }
    return receivedCount.get() == lines ? "" : lines - receivedCount.get() + " dropped";
  }

  private String runConcurrentClients(int count) {
    Stream.generate(
            () ->
                CompletableFuture.runAsync(
                    () -> {
                      try (Pumphouse house =
                          Testbed.newWorkerReusingBuilder()
                              .classPath(List.of(Testbed.JAR))
                              .connect(testbed.getClientTicket())) {
                        runEchoTasks(house, 1000, i -> i);
                      }
                    },
                    job -> Threads.start("client", job)))
        .limit(count)
        .toList()
        .forEach(CompletableFuture::join);
    return "";
  }

  private String runWithManyJars(int count) throws IOException {
    List<Path> classPath = new ArrayList<>();
    byte[] randomBytes = new byte[300 << 10];
    for (int n = 0; n < count; n++) {
      classPath.add(Files.createTempFile(testbed.directory, "library", ".jar"));
      try (ZipOutputStream jar = new ZipOutputStream(Files.newOutputStream(classPath.get(n)))) {
        jar.setLevel(Deflater.NO_COMPRESSION);
        jar.putNextEntry(new ZipEntry("data"));
        ThreadLocalRandom.current().nextBytes(randomBytes);
        jar.write(randomBytes);
      }
    }
    classPath.add(Testbed.JAR); // Last, so that each worker opens them all.
    try (Pumphouse house =
        Pumphouse.builder().classPath(classPath).connect(testbed.getClientTicket())) {
      return runEchoTasks(house, 10, i -> i);
    }
  }
}
