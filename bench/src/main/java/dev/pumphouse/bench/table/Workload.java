package dev.pumphouse.bench.table;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Pipeline;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.bench.harness.TinyTasks;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The client process's workload for each row of the table. The process prints one number. */
public enum Workload {
  SUBMIT {
    @Override
    double measure(Path ticket) {
      try (Pumphouse house = Testbed.newWorkerReusingBuilder().connect(ticket)) {
        return Timing.measureRate(17, Pipeline.ofIncrements(house, 16_384));
      }
    }
  },
  MAP {
    @Override
    double measure(Path ticket) {
      return measureIntegerMap(ticket, 17);
    }
  },
  MAP_BESIDE_RECORDS {
    @Override
    double measure(Path ticket) {
      return measureIntegerMap(ticket, RECORD_WARM_UP_SECONDS);
    }
  },
  MAP_RECORDS {
    @Override
    double measure(Path ticket) {
      try (Pumphouse house = Testbed.newWorkerReusingBuilder().connect(ticket)) {
        Iterable<Page> endless =
            () ->
                IntStream.iterate(0, n -> n + 1)
                    .mapToObj(n -> new Page(n, Optional.of("Invoice"), List.of("first", "second")))
                    .iterator();
        Iterator<Outcome<Page, Page>> outcomes =
            house.map(endless, (runtime, page) -> page.toNextPage()).iterator();
        return Timing.measureRate(
            RECORD_WARM_UP_SECONDS,
            () -> {
              Outcome<Page, Page> outcome = outcomes.next();
              Checks.checkState(
                  outcome.result().equals(outcome.input().toNextPage()), "a wrong result");
            });
      }
    }
  },
  ROUND_TRIP {
    @Override
    double measure(Path ticket) {
      return measureRoundTrip(Testbed.newWorkerReusingBuilder().connect(ticket));
    }
  },
  EMBEDDED_ROUND_TRIP {
    @Override
    double measure(Path ticket) {
      return measureRoundTrip(Testbed.newWorkerReusingBuilder().embedded());
    }
  },
  FRESH_JVM {
    @Override
    double measure(Path ticket) {

      try (Pumphouse house = Pumphouse.builder().connect(ticket)) {
        return Timing.measureRate(
            10,
            new Pipeline<>(
                16,
                n -> house.submit(TinyTasks.incrementIfFirstInItsJvm(n)),
                (n, result) -> result == n + 1));
      }
    }
  },
  FIRST_TASK {
    @Override
    double measure(Path ticket) {
      try (Pumphouse house = Pumphouse.builder().connect(ticket)) {
        Pipeline<Integer> single = Pipeline.ofIncrements(house, 1);
        Timing.repeatFor(Timing.getWarmUpNanos(6), single);
        return Timing.getPercentile(
                LongStream.range(0, 21)
                    .map(
                        sample -> {
                          Timing.sleepMillis(
                              200); // Long enough for the pool to become idle and prestart a
                          // worker.
                          return Timing.measureNanos(single);
                        }),
                50)
            / 1e6;
      }
    }
  },
  CALLS {
    @Override
    double measure(Path ticket) {
      int callsPerTask = 200;
      try (Pumphouse house = Testbed.newWorkerReusingBuilder().connect(ticket)) {
        AtomicLong counter = new AtomicLong();
        house.registerHandler("next", counter::getAndIncrement);
        BitSet received = new BitSet();
        Pipeline<long[]> callers =
            new Pipeline<>(
                Testbed.SLOTS,
                n ->
                    house.submit(
                        runtime ->
                            LongStream.generate(
                                    () -> requireNonNull(runtime.call(Long.class, "next")))
                                .limit(callsPerTask)
                                .toArray()),
                (n, numbers) -> {
                  Arrays.stream(numbers).forEach(number -> received.set((int) number));
                  return received.cardinality() == (n + 1) * callsPerTask;
                });
        return callsPerTask * Timing.measureRate(10, callers);
      }
    }
  },
  PAYLOAD {
    @Override
    double measure(Path ticket) {
      byte[] randomBytes = new byte[64 << 10];
      new Random(1).nextBytes(randomBytes);
      try (Pumphouse house = Testbed.newWorkerReusingBuilder().connect(ticket)) {
        return Timing.measureRate(
            10,
            new Pipeline<byte[]>(
                128,
                n -> {
                  byte[] data = ByteBuffer.wrap(randomBytes.clone()).putInt(n).array();
                  return house.submit(runtime -> data);
                },
                (n, echo) ->
                    ByteBuffer.wrap(echo).getInt() == n
                        && Arrays.equals(
                            echo, 4, echo.length, randomBytes, 4, randomBytes.length)));
      }
    }
  },
  SCRIPTS {
    @Override
    double measure(Path ticket) {
      int scripts = 5000;
      try (Pumphouse house = Testbed.newWorkerReusingBuilder().connect(ticket)) {
        Pipeline<Object> pipeline =
            new Pipeline<>(
                scripts,
                n -> house.runScript(generateScript(n), "script"),
                (n, result) -> result.equals(n + 1));
        Runnable round =
            () -> {
              pipeline.run();
              pipeline.drain();
            };
        Timing.repeatFor(Timing.getWarmUpNanos(10), round);
        return scripts / (Timing.measureNanos(round) / 1e9);
      }
    }
  },
  /**
   * Returns the wall-clock time of the first result, from which the caller subtracts the launch
   * time.
   */
  LAUNCH {
    @Override
    double measure(Path ticket) {
      try (Pumphouse house = Pumphouse.builder().maxWorkers(Testbed.SLOTS).embedded()) {
        Pipeline.ofIncrements(house, 1).run();
        return (double) System.currentTimeMillis();
      }
    }
  },
  /**
   * Returns the PSS in MiB of this process, and of the cluster's processes and their descendants.
   */
  IDLE_MEMORY {
    @Override
    double measure(Path ticket) throws IOException {
      try (Pumphouse house = Pumphouse.builder().connect(ticket)) {
        Pipeline.ofIncrements(house, 1).run();
        Timing.sleepMillis(1500);
        Stream<ProcessHandle> cluster =
            Arrays.stream(System.getProperty(CLUSTER_PIDS_PROPERTY).split(","))
                .map(pid -> ProcessHandle.of(Long.parseLong(pid)).orElseThrow());
        long kibibytes = 0;
        for (ProcessHandle process :
            Stream.concat(
                    Stream.of(ProcessHandle.current()),
                    cluster.flatMap(root -> Stream.concat(Stream.of(root), root.descendants())))
                .toList()) {
          kibibytes +=
              Files.readAllLines(Path.of("/proc/" + process.pid() + "/smaps_rollup")).stream()
                  .filter(line -> line.startsWith("Pss:"))
                  .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                  .sum();
        }
        return kibibytes / 1024.0;
      }
    }
  };

  /** On two slow cores, the five JVMs take over 30 s to compile the path of a record. */
  private static final int RECORD_WARM_UP_SECONDS = 45;

  private record Page(int number, Optional<String> title, List<String> lines) {
    Page toNextPage() {
      return new Page(number + 1, title, lines);
    }
  }

  static final String CLUSTER_PIDS_PROPERTY = "bench.cluster";

  abstract double measure(Path ticket) throws IOException;

  static String generateScript(int n) {
    return "int n = " + n + "; return n + 1;";
  }

  private static double measureIntegerMap(Path ticket, int warmUpSeconds) {
    try (Pumphouse house = Testbed.newWorkerReusingBuilder().connect(ticket)) {
      Iterable<Integer> endless = () -> IntStream.iterate(0, n -> n + 1).iterator();
      Iterator<Outcome<Integer, Integer>> outcomes =
          house.map(endless, (runtime, n) -> n + 1).iterator();
      return Timing.measureRate(
          warmUpSeconds,
          () -> {
            Outcome<Integer, Integer> outcome = outcomes.next();
            Checks.checkState(outcome.result() == outcome.input() + 1, "a wrong result");
          });
    }
  }

  private static double measureRoundTrip(Pumphouse house) {
    try (house) {
      // A full pipeline reaches compiled code sooner than single calls do.
      Pipeline<Integer> full = Pipeline.ofIncrements(house, 64);
      Timing.repeatFor(Timing.getWarmUpNanos(5), full);
      full.drain();
      return Timing.measureMedianMicros(5, Pipeline.ofIncrements(house, 1));
    }
  }

  public static void main(String[] args) throws IOException {
    System.out.println(valueOf(args[0]).measure(Path.of(args[1])));
  }
}
