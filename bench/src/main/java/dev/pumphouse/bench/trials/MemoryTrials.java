package dev.pumphouse.bench.trials;

import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.transport.TlsChannelFactory;
import dev.pumphouse.common.transport.UnaryRpcClient;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.EmptyMessage;
import dev.pumphouse.task.TaskContext;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Checks that what a coordinator holds stays in a small heap. A process that exhausts it exits. */
public final class MemoryTrials {
  private static final int QUEUED_TASKS = 1_000_000;
  private static final int KEYED_TASKS = 100_000;
  private static final int LOGGING_TASKS = 2000;

  private MemoryTrials() {}

  public static void run() throws IOException, InterruptedException {
    runDeadClient();
    runLargeFunctionsAndLogs();
    runApplication("-Xmx256m", "keys");
    runApplication("-Xmx128m", "logs");
  }

  /** The applications of this trial. */
  public static void main(String[] args) {
    if (args[0].equals("queue")) {
      queueTasksAndHalt(Path.of(args[1]));
    }
    try (Pumphouse house =
        Testbed.newWorkerReusingBuilder()
            .harmlessExceptions(IllegalStateException.class)
            .embedded()) {
      if (args[0].equals("keys")) {
        runKeyedTasks(house);
      } else {
        runLoggingTasks(house);
      }
    }
  }

  private static void runApplication(String heapOption, Object... arguments)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    Testbed.runAndReadOutput(
        Testbed.buildApplicationCommand(
            List.of(heapOption, "-XX:+ExitOnOutOfMemoryError"), MemoryTrials.class, arguments));
    System.out.printf(
        "small-heaps: application \"%s\" with %s: %.0f s%n",
        arguments[0], heapOption, Timing.getSecondsSince(start));
  }

  private static Process startCoordinator(Testbed testbed, String heapOption, String lease)
      throws IOException, InterruptedException {
    ProcessBuilder coordinator = testbed.buildCoordinatorCommand("--lease", lease);
    coordinator.environment().put("PUMPHOUSE_JAVA_OPTS", heapOption);
    return testbed.startCoordinator(coordinator);
  }

  /** The coordinator is killed and restarted in the middle of the cancellation. */
  private static void runDeadClient() throws IOException, InterruptedException {
    try (Testbed testbed = new Testbed()) {
      Process coordinator = startCoordinator(testbed, "-Xmx512m", "5s");
      runApplication("-Xmx1g", "queue", testbed.getClientTicket());
      try (UnaryRpcClient rpcClient =
          new UnaryRpcClient(
              new TlsChannelFactory(Ticket.read(testbed.getClientTicket()), List.of()),
              Duration.ofSeconds(30))) {
        long cancelledCount = awaitCancellations(rpcClient, QUEUED_TASKS / 4);
        coordinator.destroyForcibly().waitFor();
        long start = System.nanoTime();
        startCoordinator(testbed, "-Xmx512m", "5s");
        awaitCancellations(rpcClient, QUEUED_TASKS);
        System.out.printf(
            "small-heaps: killed after %,d cancellations; the restart and the rest took %.0f s%n",
            cancelledCount, Timing.getSecondsSince(start));
      }
    }
  }

  private static long awaitCancellations(UnaryRpcClient rpcClient, long minCount)
      throws InterruptedException {
    while (true) {
      Counts counts =
          rpcClient
              .callControl(control -> control.getStatus(EmptyMessage.getDefaultInstance()))
              .getCounts();
      if (counts.getCancelled() >= minCount) {
        return counts.getCancelled();
      }
      Thread.sleep(50);
    }
  }

  private static void queueTasksAndHalt(Path ticket) {
    Pumphouse house = Testbed.newWorkerReusingBuilder().connect(ticket);
    IntStream.range(0, QUEUED_TASKS)
        .mapToObj(n -> house.submit(runtime -> n + 1))
        .reduce((first, last) -> last)
        .orElseThrow()
        .awaitAccepted();
    Runtime.getRuntime().halt(0);
  }

  private static void runLargeFunctionsAndLogs() throws IOException, InterruptedException {
    try (Testbed testbed = new Testbed()) {
      Process coordinator = startCoordinator(testbed, "-Xmx256m", "30s");
      testbed.startAgent(Testbed.SLOTS);
      for (int i = 0; i < 10; i++) {
        byte[] model = new byte[20_000_000];
        try (Pumphouse house =
            Testbed.newWorkerReusingBuilder()
                .session("model" + i)
                .connect(testbed.getClientTicket())) {
          Checks.checkState(
              house
                  .map(List.of(1), (runtime, n) -> model.length + n)
                  .results()
                  .equals(Collections.singletonList(model.length + 1)),
              "a result is wrong");
        }
      }
      try (Pumphouse house =
          Testbed.newWorkerReusingBuilder()
              .harmlessExceptions(IllegalStateException.class)
              .connect(testbed.getClientTicket())) {
        runLoggingTasks(house);
      }
      Checks.checkState(coordinator.isAlive(), "the coordinator has exited");
      coordinator.destroyForcibly().waitFor();
      startCoordinator(testbed, "-Xmx256m", "30s");
      System.out.println(
          "small-heaps: ten 20 MB functions and 2,000 logs of 64 KB passed through a 256 MiB heap,"
              + " which then restarted");
    }
  }

  private static void runKeyedTasks(Pumphouse house) {
    for (int first = 0; first < KEYED_TASKS; first += 1000) {
      IntStream.range(first, first + 1000)
          .mapToObj(
              n ->
                  house.submit(
                      runtime -> new byte[1000], TaskOptions.defaults().idempotencyKey("key " + n)))
          .toList()
          .forEach(task -> Checks.checkState(task.await().length == 1000, "a result is wrong"));
    }
    for (int n : List.of(0, KEYED_TASKS / 2)) {
      Checks.checkState(
          house
                  .submit(runtime -> new byte[1], TaskOptions.defaults().idempotencyKey("key " + n))
                  .await()
                  .length
              == 1000,
          "key " + n + " ran again");
    }
  }

  private static void runLoggingTasks(Pumphouse house) {
    List<TaskHandle<Integer>> tasks =
        IntStream.range(0, LOGGING_TASKS)
            .mapToObj(n -> house.<Integer>submit(runtime -> logAndFailIfOdd(runtime, n)))
            .toList();
    house.awaitAll(Duration.ofMinutes(10));
    long failedCount = tasks.stream().filter(task -> task.state() == TaskState.FAILED).count();
    long completedCount =
        tasks.stream().filter(task -> task.state() == TaskState.COMPLETED).count();
    Checks.checkState(
        failedCount == LOGGING_TASKS / 2 && completedCount == failedCount,
        failedCount + " tasks failed, and " + completedCount + " completed");
  }

  private static int logAndFailIfOdd(TaskContext runtime, int number) {
    for (int line = 0; line < 64; line++) {
      runtime.log("x".repeat(1000));
    }
    if (number % 2 == 1) {
      throw new IllegalStateException("task " + number + " is odd");
    }
    return number;
  }
}
