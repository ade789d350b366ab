package dev.pumphouse.it.server.failover;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.server.BlockedTask;
import dev.pumphouse.it.server.Servers;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;

/** Clients and agents tolerate failures of the coordinator and of their connections to it. */
@Execution(CONCURRENT)
class OutageIT {
  @TempDir Path directory;

  @Test
  void runningTasksAndTheirFuturesSurviveAKilledCoordinator() throws Exception {
    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house = cluster.connect(Servers.createBuilderWithoutCode())) {
      cluster.startAgent("one", 2);
      BlockedTask endsDuringOutage = BlockedTask.submitAndAwaitStart(house, directory);
      BlockedTask spansOutage = BlockedTask.submitAndAwaitStart(house, directory);
      BlockedTask queued = new BlockedTask(house, directory);
      queued.handle.awaitAccepted();
      CompletableFuture<CommandResult> future = endsDuringOutage.handle.future();

      cluster.getCoordinator().close();
      endsDuringOutage.release();
      BlockedTask submittedDuringOutage = new BlockedTask(house, directory);
      cluster.startCoordinator();

      assertThat(future.get().stdout()).isEqualTo("done");
      for (BlockedTask task :
          List.of(endsDuringOutage, spansOutage, queued, submittedDuringOutage)) {
        task.assertCompletesInOneAttempt();
      }
      assertThat(house.stats().finishedEver()).isEqualTo(4);
    }
  }

  @Test
  void handlerCallsAreNeitherLostNorRepeatedWhenTheCoordinatorIsKilledDuringOne() {
    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house = cluster.connect(ClusterMode.builder().callTimeout(Wait.TIMEOUT))) {
      cluster.startAgent("one", 3);
      AtomicInteger counter = new AtomicInteger();
      house.registerHandler(
          "next",
          () -> {
            if (counter.get() == 70) {
              cluster.getCoordinator().close();
              cluster.startCoordinator();
            }
            return counter.incrementAndGet();
          });

      List<int[]> receivedNumbers =
          house
              .map(
                  List.of(50, 50, 50),
                  (runtime, count) ->
                      IntStream.range(0, count)
                          .map(i -> runtime.call(Integer.class, "next"))
                          .toArray())
              .results();

      assertThat(receivedNumbers.stream().flatMapToInt(IntStream::of).sorted().toArray())
          .isEqualTo(IntStream.rangeClosed(1, 150).toArray());
      assertThat(counter).hasValue(150);
    }
  }

  @Test
  void coordinatorPausedForLongerThanTheLeaseMarksNothingLost() throws Exception {
    Duration lease = Duration.ofSeconds(6);
    try (RealCluster cluster = new RealCluster(directory, "--lease", lease.toSeconds() + "s")) {
      cluster.startAgent("one", 1);
      try (Pumphouse house = cluster.connect(Servers.createBuilderWithoutCode())) {
        BlockedTask running = BlockedTask.submitAndAwaitStart(house, directory);
        BlockedTask queued = new BlockedTask(house, directory);
        queued.handle.awaitAccepted();

        cluster.getCoordinator().sendSignal("STOP");
        Thread.sleep(lease.plusMillis(500).toMillis()); // The duration of the pause.
        cluster.getCoordinator().sendSignal("CONT");

        running.assertCompletesInOneAttempt();
        queued.assertCompletesInOneAttempt();
      }
    }
  }

  /**
   * An agent's clock skew is therefore irrelevant. The only uses of dates are the age of cached
   * code, a constant zip entry time, backdating a directory's modification time, and encoding
   * users' dates.
   */
  @Test
  void agentTimeoutsAndLeasesDoNotReadTheWallClock() throws IOException {
    Pattern wallClock =
        Pattern.compile(
            "currentTimeMillis|java/time/(Instant|Clock|Local|Zoned|Offset)|java/util/(Date|Calendar)");
    List<String> readers = new ArrayList<>();
    for (String module : List.of("agent", "worker", "proto")) {
      try (Stream<Path> files = Files.walk(Program.ROOT.resolve(module + "/target/classes"))) {
        for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
          if (wallClock.matcher(Files.readString(file, ISO_8859_1)).find()) {
            readers.add(file.getFileName().toString());
          }
        }
      }
    }

    assertThat(readers)
        .isNotEmpty()
        .allMatch(
            name ->
                name.matches("(CodeCache|TuningCache|WorkerJvm|TempFileReporter|StandardType).*"));
  }

  @Test
  void agentReconnectsWithItsOwnBackoffDuringAnOutage() throws Exception {
    try (RealCluster cluster = new RealCluster(directory);
        Proxy proxy = new Proxy(cluster.getPort());
        Pumphouse house = cluster.connect(Servers.createBuilderWithoutCode())) {
      Program agent = cluster.startAgent("one", 1, "--address", proxy.getAddress());
      int initialConnectionCount = proxy.getConnectionCount();

      proxy.setMode(Proxy.Mode.DISCONNECT);
      // With gRPC's default backoff, twelve attempts would take several times Wait.TIMEOUT.
      Wait.until(
          "twelve connection attempts",
          () -> proxy.getConnectionCount() >= initialConnectionCount + 12);
      proxy.setMode(Proxy.Mode.FORWARD);

      agent.awaitOutput("Reconnected");
      Servers.assertRunsATask(house);
    }
  }

  @Test
  void agentAndClientDetectAConnectionThatDropsTraffic() throws Exception {
    try (RealCluster cluster = new RealCluster(directory, "--lease", "15s");
        Proxy agentProxy = new Proxy(cluster.getPort());
        Proxy clientProxy = new Proxy(cluster.getPort())) {
      Program agent = cluster.startAgent("one", 1, "--address", agentProxy.getAddress());
      try (Pumphouse house =
          cluster.connect(Servers.createBuilderWithoutCode().addresses(clientProxy.getAddress()))) {
        BlockedTask task = BlockedTask.submitAndAwaitStart(house, directory);

        for (Proxy proxy : List.of(agentProxy, clientProxy)) {
          proxy.setMode(Proxy.Mode.DROP_ALL);
        }
        task.release();
        for (Proxy proxy : List.of(agentProxy, clientProxy)) {
          Wait.until("a dropped frame", () -> proxy.getDroppedBytesToPeers() > 0);
          proxy.setMode(Proxy.Mode.FORWARD);
        }

        task.assertCompletesInOneAttempt();
        assertThat(agent.readStderr()).contains("no response for 5s");
        assertThat(clientProxy.getConnectionCount()).isGreaterThan(1);
      }
    }
  }

  @Test
  void idleAgentKeepsItsConnection() throws Exception {
    try (RealCluster cluster = new RealCluster(directory);
        Proxy proxy = new Proxy(cluster.getPort())) {
      Program agent = cluster.startAgent("one", 1, "--address", proxy.getAddress());
      int initialConnectionCount = proxy.getConnectionCount();

      // A gRPC server closes the connection at the third ping that its policy does not permit.
      for (int heartbeatCount = 0; heartbeatCount < 5; heartbeatCount++) {
        long receivedBytes = proxy.getBytesToPeers();
        Wait.until("a heartbeat", () -> proxy.getBytesToPeers() > receivedBytes);
      }

      assertThat(proxy.getConnectionCount()).isEqualTo(initialConnectionCount);
      assertThat(agent.readStderr()).doesNotContain("Lost the coordinator");
    }
  }

  @Test
  void fullDiskStopsTheCoordinatorBeforeItAcknowledgesUnstoredTasks() throws Exception {
    String input = "x".repeat(200_000);
    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house = cluster.connect(Servers.createBuilderWithoutCode())) {
      Program coordinator = cluster.getCoordinator();
      long maxFileBytes =
          Files.size(cluster.getDataDirectory().resolve("pumphouse.db-wal")) + 500_000;
      assertThat(
              Program.run(
                      directory,
                      new ProcessBuilder(
                          "prlimit", "--pid=" + coordinator.getPid(), "--fsize=" + maxFileBytes))
                  .awaitExitCode())
          .isZero();

      List<TaskHandle<CommandResult>> tasks = new ArrayList<>();
      tasks.add(house.runCommand(Command.of("wc", "-c").stdin(input)).awaitAccepted());
      for (int i = 0; i < 4; i++) {
        tasks.add(house.runCommand(Command.of("wc", "-c").stdin(input)));
      }

      assertThat(coordinator.awaitExitCode()).isEqualTo(1);
      assertThat(coordinator.readStderr()).contains("cannot write to the store", "disk");
      assertThat(tasks.get(4).isAccepted()).isFalse();

      // A client never resends an acknowledged task, so acknowledged tasks can only come from the
      // store.
      cluster.startCoordinator();
      cluster.startAgent("one", 2);
      assertThat(tasks).allMatch(task -> task.await().stdout().strip().equals("200000"));
    }
  }
}
