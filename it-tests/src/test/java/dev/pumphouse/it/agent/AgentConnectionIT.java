package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitError;
import static dev.pumphouse.it.agent.TestTasks.awaitFile;
import static dev.pumphouse.it.agent.TestTasks.awaitPids;
import static dev.pumphouse.it.agent.TestTasks.blockForever;
import static dev.pumphouse.it.agent.TestTasks.readPids;
import static dev.pumphouse.it.agent.TestTasks.recordPid;
import static dev.pumphouse.it.agent.TestTasks.submitLatchedTask;
import static dev.pumphouse.it.agent.TestTasks.submitPidTask;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.task.Task;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Agents that lose their connection to the coordinator. */
class AgentConnectionIT {
  private static PumphouseBuilder createRetryingBuilder() {
    return ClusterMode.builder().retry(Retry.attempts(3));
  }

  @Test
  void disconnectShorterThanTheLeaseLosesAndRepeatsNoTask(@TempDir Path directory)
      throws IOException {
    try (RealCluster cluster = new RealCluster(directory);
        Proxy proxy = new Proxy(cluster.getPort());
        Pumphouse house = cluster.connect(createRetryingBuilder())) {
      cluster.startAgent("proxied", 1, "--address", proxy.getAddress());
      TaskHandle<Long> task = submitLatchedTask(house, directory);
      List<Long> attemptPids = awaitPids(directory.resolve("started"), 1);

      proxy.setMode(Proxy.Mode.DISCONNECT);
      Files.createFile(directory.resolve("latch"));
      Processes.awaitExit(attemptPids);
      proxy.setMode(Proxy.Mode.FORWARD);

      assertThat(readPids(directory.resolve("started"))).containsExactly(task.await());
    }
  }

  @Test
  void partitionLongerThanTheLeaseStopsTheOldAttemptBeforeItsRetry(@TempDir Path directory)
      throws IOException {
    Path pidFile = directory.resolve("pids");
    try (RealCluster cluster = new RealCluster(directory, "--lease", "6s");
        Proxy proxy = new Proxy(cluster.getPort());
        Pumphouse house = cluster.connect(createRetryingBuilder())) {
      cluster.startAgent("proxied", 2, "--address", proxy.getAddress());
      TaskHandle<Boolean> overlapped =
          house.submit(
              runtime -> {
                if (runtime.attempt() == 1) {
                  recordPid(pidFile);
                  blockForever();
                }
                return Processes.isRunning(readPids(pidFile).get(0));
              });
      TaskHandle<?> nonRetryable =
          house.execute(
              runtime -> {
                recordPid(directory.resolve("non-retryable"));
                blockForever();
              },
              TaskOptions.defaults().retry(Retry.NEVER));
      awaitPids(pidFile, 1);
      List<Long> nonRetryablePids = awaitPids(directory.resolve("non-retryable"), 1);

      proxy.setMode(Proxy.Mode.DROP_ALL);
      cluster.startAgent("direct", 1);

      assertThat(overlapped.await()).isFalse();
      awaitError(house, nonRetryable, TaskState.LOST);
      assertThat(nonRetryablePids).allMatch(Processes::isRunning);
      proxy.setMode(Proxy.Mode.FORWARD);
      Processes.awaitExit(nonRetryablePids);
    }
  }

  @Test
  void cancelSurvivesARestartAndReachesTheReconnectedAgent(@TempDir Path directory)
      throws IOException {
    try (RealCluster cluster = new RealCluster(directory);
        Proxy proxy = new Proxy(cluster.getPort());
        Pumphouse house = cluster.connect(createRetryingBuilder())) {
      cluster.startAgent("proxied", 1, "--address", proxy.getAddress());
      TaskHandle<String> task =
          house.submit(
              runtime -> {
                recordPid(directory.resolve("runs"));
                while (!runtime.isCancelled()) {
                  Thread.sleep(10);
                }
                return "stopped";
              });
      awaitPids(directory.resolve("runs"), 1);

      proxy.setMode(Proxy.Mode.DISCONNECT);
      task.cancel();
      submitPidTask(house).awaitAccepted(); // The cancel was sent first, so it is stored too.
      cluster.getCoordinator().close();
      cluster.startCoordinator();
      proxy.setMode(Proxy.Mode.FORWARD);

      awaitError(house, task, TaskState.CANCELLED);
      assertThat(task.result()).isEqualTo("stopped");
      assertThat(readPids(directory.resolve("runs"))).hasSize(1);
    }
  }

  @Test
  void restartBetweenCrashesNeitherAddsNorLosesAnAttempt(@TempDir Path directory)
      throws IOException {
    Path pidFile = directory.resolve("runs");
    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house = cluster.connect(createRetryingBuilder())) {
      cluster.startAgent("one", 1);
      TaskHandle<?> task =
          house.execute(
              runtime -> {
                recordPid(pidFile);
                if (runtime.attempt() == 2) {
                  awaitFile(directory.resolve("latch"));
                }
                Runtime.getRuntime().halt(1);
              });
      List<Long> firstTwoPids = awaitPids(pidFile, 2);

      cluster.getCoordinator().close();
      Files.createFile(directory.resolve("latch"));
      Processes.awaitExit(firstTwoPids);
      cluster.startCoordinator();

      assertThat(awaitError(house, task, TaskState.FAILED).kind()).isEqualTo(TaskError.Kind.CRASH);
      assertThat(readPids(pidFile)).hasSize(3);
    }
  }

  @Test
  void interruptedDownloadAndTruncatedJarAreFetchedAgain(@TempDir Path directory)
      throws IOException {
    byte[] content = new byte[4 << 20];
    new Random(13).nextBytes(content);
    Path resources = Files.createDirectory(directory.resolve("resources"));
    Files.write(resources.resolve("content"), content);
    List<Path> classPath =
        Stream.concat(Stream.of(resources), ClassPaths.getWorkerClassPath().stream()).toList();
    Task<Integer> reader =
        runtime -> {
          try (InputStream in = ClassLoader.getSystemResourceAsStream("content")) {
            return Arrays.hashCode(in.readAllBytes());
          }
        };
    try (RealCluster cluster = new RealCluster(directory);
        Proxy proxy = new Proxy(cluster.getPort());
        Pumphouse house = cluster.connect(Pumphouse.builder().classPath(classPath))) {
      cluster.startAgent("proxied", 1, "--address", proxy.getAddress());

      proxy.disconnectOnceAfter(1 << 20);
      assertThat(house.submit(reader).await()).isEqualTo(Arrays.hashCode(content));
      assertThat(proxy.getConnectionCount()).isGreaterThan(1);

      try (Stream<Path> jars =
          Files.list(cluster.getAgentDataDirectory("proxied").resolve("code"))) {
        for (Path jar : jars.toList()) {
          Files.write(jar, Arrays.copyOf(Files.readAllBytes(jar), 100));
        }
      }
      assertThat(house.submit(reader).await()).isEqualTo(Arrays.hashCode(content));
    }
  }
}
