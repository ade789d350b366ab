package dev.pumphouse.bench.trials;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.transport.TlsChannelFactory;
import dev.pumphouse.common.transport.UnaryRpcClient;
import dev.pumphouse.proto.EmptyMessage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Checks that large jobs fit in small heaps. A process that exhausts its heap exits. */
public final class CapacityTrials {
  private static final int MILLION = 1_000_000;
  private static final int UNREAD_RESULTS = 5 << 10;
  private static final int RESULT_BYTES = 1 << 20;

  private CapacityTrials() {}

  private static ProcessBuilder buildSmallHeapCoordinator(Testbed testbed) {
    ProcessBuilder coordinator = testbed.buildCoordinatorCommand();
    coordinator.environment().put("PUMPHOUSE_JAVA_OPTS", "-Xmx512m");
    return coordinator;
  }

  /**
   * Queues a million tasks with no agent, kills and restarts the coordinator, and then runs the
   * tasks.
   */
  public static void runMillion() throws IOException, InterruptedException {
    try (Testbed testbed = new Testbed()) {
      Process coordinator = testbed.startCoordinator(buildSmallHeapCoordinator(testbed));
      String anyTask;
      try (Pumphouse house =
          Testbed.newWorkerReusingBuilder().session("million").connect(testbed.getClientTicket())) {
        anyTask =
            IntStream.range(0, MILLION)
                .mapToObj(n -> house.submit(runtime -> n + 1))
                .reduce((first, last) -> last)
                .orElseThrow()
                .awaitAccepted()
                .id();
      }
      coordinator.destroyForcibly().waitFor();
      try (UnaryRpcClient rpcClient =
          new UnaryRpcClient(
              new TlsChannelFactory(Ticket.read(testbed.getClientTicket()), List.of()),
              Duration.ofSeconds(30))) {
        long start = System.nanoTime();
        testbed.startCoordinator(buildSmallHeapCoordinator(testbed));
        long queued =
            rpcClient
                .callControl(control -> control.getStatus(EmptyMessage.getDefaultInstance()))
                .getCounts()
                .getQueued();
        Checks.checkState(queued == MILLION, queued + " tasks are queued");
        System.out.printf(
            "million: %,d queued in a 512 MiB heap; from launch to first answer after SIGKILL: %.1f"
                + " s%n",
            queued, Timing.getSecondsSince(start));
      }
      for (String command :
          List.of(
              "status",
              "tasks",
              "tasks --state failed",
              "why " + anyTask,
              "logs " + anyTask,
              "agents",
              "sessions",
              "schedules")) {
        ProcessBuilder builder = Testbed.buildCliCommand((Object[]) command.split(" ", -1));
        builder.environment().put("PUMPHOUSE_TICKET", testbed.getClientTicket().toString());
        long start = System.nanoTime();
        Testbed.runAndReadOutput(builder);
        System.out.printf(
            "million: pumphouse %s: %.2f s%n", command, Timing.getSecondsSince(start));
      }
      testbed.startAgent(Testbed.SLOTS);
      try (Pumphouse house =
          Testbed.newWorkerReusingBuilder().session("million").connect(testbed.getClientTicket())) {
        BitSet results = new BitSet();
        while (results.cardinality() < MILLION) {
          house.awaitAll(Duration.ofMillis(50));
          house
              .pollCompleted()
              .forEach(task -> results.set((Integer) requireNonNull(task.await())));
        }
        Checks.checkState(results.nextClearBit(1) == MILLION + 1, "a result is missing");
        System.out.println("million: all ran, each with its right result");
      }
    }
  }

  public static void runLongMap() throws IOException, InterruptedException {
    try (Testbed testbed = new Testbed()) {
      testbed.startCluster();
      System.out.println(
          Testbed.runAndReadOutput(
              Testbed.buildApplicationCommand(
                  List.of("-Xmx128m", "-XX:+ExitOnOutOfMemoryError"),
                  CapacityTrials.class,
                  testbed.getClientTicket())));
    }
  }

  /** The client of {@link #runLongMap}. */
  public static void main(String[] args) {
    long inputs = 10L * MILLION;
    long start = System.nanoTime();
    try (Pumphouse house = Testbed.newWorkerReusingBuilder().connect(Path.of(args[0]))) {
      Iterable<Long> numbers = () -> LongStream.range(0, inputs).iterator();
      long correctCount =
          house.map(numbers, (runtime, n) -> n + 1).stream()
              .filter(outcome -> outcome.result() == outcome.input() + 1)
              .count();
      Checks.checkState(correctCount == inputs, "only " + correctCount + " results are right");
      System.out.printf(
          "long-map: %,d right results in a %d MiB client heap, in %.0f s%n",
          correctCount, Runtime.getRuntime().maxMemory() >> 20, Timing.getSecondsSince(start));
    }
  }

  /** Accumulates 5 GiB of results with no client attached, and then reads the results. */
  public static void runUnread() throws IOException, InterruptedException {
    try (Testbed testbed = new Testbed()) {
      testbed.startCoordinator(buildSmallHeapCoordinator(testbed));
      try (Pumphouse house =
          Testbed.newWorkerReusingBuilder().session("unread").connect(testbed.getClientTicket())) {
        IntStream.range(0, UNREAD_RESULTS)
            .forEach(
                n -> house.submit(runtime -> ByteBuffer.allocate(RESULT_BYTES).putInt(n).array()));
      }
      testbed.startAgent(Testbed.SLOTS);
      try (Pumphouse watcher = Pumphouse.builder().connect(testbed.getClientTicket())) {
        while (watcher.sessions().stream()
            .noneMatch(session -> session.unread() == UNREAD_RESULTS)) {
          Thread.sleep(200);
        }
      }
      long storeBytes = Files.size(testbed.directory.resolve("coordinator/pumphouse.db"));
      BitSet numbers = new BitSet();
      try (Pumphouse house =
          Testbed.newWorkerReusingBuilder().session("unread").connect(testbed.getClientTicket())) {
        // A handle retains its result, so drop each handle after reading the result.
        for (Deque<TaskHandle<?>> ended = new ArrayDeque<>(house.pollCompleted());
            !ended.isEmpty(); ) {
          TaskHandle<?> task = ended.remove();
          byte[] result = (byte[]) requireNonNull(task.await());
          numbers.set(ByteBuffer.wrap(result).getInt(), result.length == RESULT_BYTES);
          task.forget();
        }
      }
      Checks.checkState(numbers.nextClearBit(0) == UNREAD_RESULTS, "a result is missing");
      System.out.printf(
          "unread: %,d results of 1 MiB waited in a store of %,d MiB behind a 512 MiB heap, and all"
              + " were right%n",
          UNREAD_RESULTS, storeBytes >> 20);
    }
  }
}
