package dev.pumphouse.bench.trials;

import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.testkit.PostgresServer;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;

/** Measures how long a standby takes to replace its leader, for each way that a leader fails. */
public final class TakeoverTrial {
  private static final double MAX_SECONDS = 10;

  /** Larger than any request to the database, except for a commit with such an argument. */
  private static final int LARGE_ARGUMENT_BYTES = 1000;

  private enum Fault {
    KILL("SIGKILL"),
    SUSPEND("SIGSTOP"),
    SILENT_WHILE_IDLE("Silent database link, idle"),
    SILENT_IN_STATEMENT("Silent database link, in mid-statement"),
    CUT("Cut database link"),
    STOP("Clean stop");

    private final String title;

    Fault(String title) {
      this.title = title;
    }
  }

  private TakeoverTrial() {}

  public static void run() throws IOException, InterruptedException, TimeoutException {
    Path programs =
        PostgresServer.findPrograms()
            .orElseThrow(() -> new IOException("PostgreSQL's server programs are not installed"));
    System.out.println(
        "| Failure of the leader | The standby leads | A task has completed |\n|---|--:|--:|");
    List<String> slowFaults = new ArrayList<>();
    try (PostgresServer server = new PostgresServer(programs)) {
      for (Fault fault : Fault.values()) {
        if (measureTakeover(fault, server.newDatabase()) > MAX_SECONDS) {
          slowFaults.add(fault.title);
        }
      }
    }
    Checks.checkState(
        slowFaults.isEmpty(), "the takeover exceeded " + MAX_SECONDS + " s for " + slowFaults);
  }

  /**
   * Prints one row, and returns the seconds from {@code fault} until a task has completed that a
   * client of the old leader submitted at that time, for an agent of the old leader.
   */
  private static double measureTakeover(Fault fault, PostgresServer.Database database)
      throws IOException, InterruptedException, TimeoutException {
    try (Proxy link = new Proxy(database.port());
        Testbed testbed = new Testbed()) {
      Process leader =
          testbed.startCoordinator(
              testbed.buildCoordinatorCommand("--store", database.urlThrough(link.getAddress())));
      testbed.startAgent(1);
      Path standbyLog = testbed.directory.resolve("standby.log");
      testbed.startProcess(
          Testbed.buildCliCommand(
              "coordinator",
              "--data",
              testbed.directory.resolve("standby"),
              "--listen",
              "127.0.0.1:0",
              "--store",
              database.url()),
          standbyLog);
      waitUntil("the standby to start", () -> Files.readString(standbyLog).contains("Standing by"));
      waitUntil(
          "the standby's address in the ticket",
          () -> Ticket.read(testbed.getClientTicket()).addresses().size() == 2);

      try (Pumphouse house =
          Pumphouse.builder().classPath(List.of()).connect(testbed.getClientTicket())) {
        house.runCommand("true").await();
        Checks.checkState(
            !Files.readString(standbyLog).contains("Leading"),
            "the standby took over before the fault");
        long startNanos = System.nanoTime();
        injectFault(fault, leader, link);
        String argument = "x".repeat(LARGE_ARGUMENT_BYTES);
        TaskHandle<CommandResult> task = house.runCommand("printf", argument);
        waitUntil("the standby to lead", () -> Files.readString(standbyLog).contains("Leading"));
        double leadingSeconds = Timing.getSecondsSince(startNanos);
        Checks.checkState(
            task.await(Duration.ofMinutes(1)).stdout().equals(argument),
            "the task's output is wrong");
        double completedSeconds = Timing.getSecondsSince(startNanos);
        System.out.printf(
            "| %s | %.1f s | %.1f s |%n", fault.title, leadingSeconds, completedSeconds);
        return completedSeconds;
      }
    }
  }

  private static void injectFault(Fault fault, Process leader, Proxy link)
      throws IOException, InterruptedException {
    switch (fault) {
      case KILL -> leader.destroyForcibly().waitFor();
      case SUSPEND ->
          Testbed.runAndReadOutput(new ProcessBuilder("sh", "-c", "kill -STOP " + leader.pid()));
      case SILENT_WHILE_IDLE -> link.setMode(Proxy.Mode.DROP_ALL);
      case SILENT_IN_STATEMENT -> link.dropAllInsideRequest(LARGE_ARGUMENT_BYTES);
      case CUT -> link.setMode(Proxy.Mode.DISCONNECT);
      case STOP -> {
        leader.destroy();
        leader.waitFor();
      }
    }
  }

  @FunctionalInterface
  private interface Condition {
    boolean holds() throws IOException;
  }

  private static void waitUntil(String description, Condition condition)
      throws IOException, InterruptedException {
    for (long startNanos = System.nanoTime(); !condition.holds(); Thread.sleep(10)) {
      Checks.checkState(Timing.getSecondsSince(startNanos) < 60, "waited 60 s for " + description);
    }
  }
}
