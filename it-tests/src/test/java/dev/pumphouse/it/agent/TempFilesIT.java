package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitError;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The temporary files of an aborted attempt are deleted, and those of a completed task stay. */
class TempFilesIT {
  @TempDir Path tempRoot;

  private PumphouseBuilder createBuilder() {
    return ClusterMode.builder().maxWorkers(1).workerJvmOptions("-Djava.io.tmpdir=" + tempRoot);
  }

  private static void createTempFiles() throws IOException {
    File.createTempFile("aborted", ".tmp");
    Files.createFile(Files.createTempDirectory("aborted").resolve("nested"));
    Files.createFile(Path.of(System.getProperty("java.io.tmpdir"), "aborted.so"));
  }

  private static TaskHandle<?> startHangingTask(Pumphouse house, Path started) throws IOException {
    TaskHandle<?> task =
        house.execute(
            runtime -> {
              createTempFiles();
              TestTasks.recordPid(started);
              TestTasks.blockForever();
            });
    TestTasks.awaitPids(started, 1);
    return task;
  }

  private static List<Path> listEntries(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.toList();
    }
  }

  @InEveryClusterMode
  void abortedAttemptsAndUnusedWorkersLeaveNoFiles(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createBuilder().workerHeapMebibytes(32))) {
      TaskHandle<?> timedOut =
          house.execute(
              runtime -> {
                createTempFiles();
                TestTasks.blockForever();
              },
              TaskOptions.defaults().timeout(Duration.ofSeconds(1)));
      TaskHandle<?> halted =
          house.execute(
              runtime -> {
                createTempFiles();
                Runtime.getRuntime().halt(1);
              });
      TaskHandle<?> outOfMemory =
          house.submit(
              runtime -> {
                createTempFiles();
                return new byte[100 << 20];
              });

      awaitError(house, timedOut, TaskState.TIMED_OUT);
      assertThat(awaitError(house, halted, TaskState.FAILED).message()).contains("code 1");
      assertThat(awaitError(house, outOfMemory, TaskState.FAILED).toString())
          .contains("OutOfMemory");
      TestTasks.submitPidTask(house).await();
    }

    Wait.until("an empty " + tempRoot, () -> listEntries(tempRoot).isEmpty());
  }

  @Test
  void filesOfCompletedTasksSurviveALaterKillAndClusterShutdown(@TempDir Path signalDirectory)
      throws IOException {
    List<Path> returned;
    try (Pumphouse house = createBuilder().maxTasksPerWorker(100_000).embedded()) {
      long pid = TestTasks.collectWorkerPids(house, 2000).get(0);
      List<TaskHandle<Path>> tasks =
          Stream.generate(() -> house.submit(runtime -> Files.createTempFile("kept", ".txt")))
              .limit(200)
              .toList();
      TaskHandle<?> killed = startHangingTask(house, signalDirectory.resolve("started"));
      killed.kill();
      awaitError(house, killed, TaskState.KILLED);

      assertThat(TestTasks.readPids(signalDirectory.resolve("started"))).containsExactly(pid);
      returned = tasks.stream().map(TaskHandle::await).toList();
    }

    Path directory = returned.get(0).getParent();
    assertThat(listEntries(tempRoot)).containsExactly(directory);
    assertThat(listEntries(directory)).containsExactlyInAnyOrderElementsOf(returned);
    assertThat(Files.getPosixFilePermissions(directory))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
  }

  @Test
  void killedAgentLeavesOnlyTheFilesOfCompletedTasks(@TempDir Path directory) throws IOException {
    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house = cluster.connect(createBuilder().session("files").maxWorkers(2))) {
      Program agent = cluster.startAgent("killed", 2);
      Path returned = house.submit(runtime -> Files.createTempFile("kept", ".txt")).await();
      startHangingTask(house, directory.resolve("started"));

      agent.close();

      Wait.until(
          "the reaper to delete the aborted attempt's files",
          () -> listEntries(tempRoot).equals(List.of(returned.getParent())));
      assertThat(returned).exists();
    }
  }

  @Test
  void tmpdirVariableIsUnchangedAndMissingDirectoryFailsNoTask() {
    PumphouseBuilder builder =
        ClusterMode.builder().workerJvmOptions("-Djava.io.tmpdir=" + tempRoot.resolve("missing"));
    try (Pumphouse house = builder.embedded()) {
      assertThat(house.submit(runtime -> System.getenv("TMPDIR")).await())
          .isEqualTo(System.getenv("TMPDIR"));
    }

    assertThat(tempRoot).isEmptyDirectory();
  }
}
