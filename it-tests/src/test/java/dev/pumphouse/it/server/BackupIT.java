package dev.pumphouse.it.server;

import static dev.pumphouse.it.server.Servers.assertFailsInOneLine;
import static dev.pumphouse.it.server.Servers.assertSucceeds;
import static dev.pumphouse.it.server.Servers.runCliCommand;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Sessions;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;

@Execution(CONCURRENT)
class BackupIT {
  @TempDir Path directory;

  @Test
  void onlineBackupRestoresTasksCodeBlackboardAndTickets() throws IOException {
    Path backup = directory.resolve("backup");
    Path oldTicket = directory.resolve("old.ticket");
    String id;
    try (RealCluster original = new RealCluster(directory);
        Pumphouse house = original.connect(ClusterMode.builder().session("kept"))) {
      Files.copy(original.getClientTicketFile(), oldTicket);
      house.publish("rate", 21);
      id =
          house.submit(runtime -> 2 * runtime.getValue(Integer.class, "rate")).awaitAccepted().id();

      assertSucceeds(
          runCliCommand(directory, "backup", "--data", original.getDataDirectory(), backup),
          "Copied");
      house.runCommand("true").awaitAccepted();
    }

    Path restoreDirectory = Files.createDirectory(directory.resolve("elsewhere"));
    assertSucceeds(
        runCliCommand(
            directory, "restore", "--data", restoreDirectory.resolve("coordinator"), backup),
        "Restored");
    assertFailsInOneLine(
        runCliCommand(
            directory, "restore", "--data", restoreDirectory.resolve("coordinator"), backup),
        "exists already");

    try (RealCluster restored = new RealCluster(restoreDirectory);
        Pumphouse house =
            ClusterMode.builder()
                .session("kept")
                .addresses("127.0.0.1:" + restored.getPort())
                .connect(oldTicket)) {
      restored.startAgent("one", 1);
      house.awaitAll();

      List<TaskHandle<?>> ended = house.pollCompleted();
      assertThat(ended).extracting(TaskHandle::id).containsExactly(id);
      assertThat(ended.get(0).result()).isEqualTo(42);
    }
  }

  @Test
  void liveClientsAndAgentOutliveARestore() throws IOException {
    Path backup = directory.resolve("backup");
    Path resources = Files.createDirectory(directory.resolve("resources"));
    Files.writeString(resources.resolve("later.txt"), "uploaded after the backup");
    List<Path> laterClassPath =
        Stream.concat(ClassPaths.getWorkerClassPath().stream(), Stream.of(resources)).toList();
    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse earlier = cluster.connect(ClusterMode.builder())) {
      cluster.startAgent("one", 3);
      assertSucceeds(
          runCliCommand(directory, "backup", "--data", cluster.getDataDirectory(), backup),
          "Copied");
      try (Pumphouse later = cluster.connect(ClusterMode.builder().classPath(laterClassPath))) {
        earlier.publish("rate", 21);
        assertThat(earlier.runCommand("true").await().exitCode()).isZero();
        List<TaskHandle<?>> forgotten =
            List.of(earlier.runCommand("sleep", "600"), later.runCommand("sleep", "600"));
        forgotten.forEach(task -> Sessions.awaitState(task, TaskState.RUNNING));

        cluster.getCoordinator().close();
        TaskHandle<Integer> submittedInOutage =
            earlier.submit(runtime -> 2 * runtime.getValue(Integer.class, "rate"));
        Files.move(cluster.getDataDirectory(), directory.resolve("replaced"));
        assertSucceeds(
            runCliCommand(directory, "restore", "--data", cluster.getDataDirectory(), backup),
            "Restored");
        cluster.startCoordinator();

        assertThat(submittedInOutage.await()).isEqualTo(42);
        assertThat(
                later.submit(runtime -> BackupIT.class.getResource("/later.txt") != null).await())
            .isTrue();
        for (TaskHandle<?> task : forgotten) {
          assertThat(task.state()).isEqualTo(TaskState.LOST);
          assertThat(Sessions.getErrorText(task)).contains("restored from a backup");
        }
        Wait.until(
            "the agent has killed the forgotten commands",
            () ->
                cluster
                    .getAgents()
                    .get(0)
                    .getProcess()
                    .descendants()
                    .noneMatch(
                        process -> process.info().commandLine().orElse("").endsWith("sleep 600")));
      }
    }
  }

  @Test
  void corruptStoreIsNotServedCopiedOrModified() throws IOException {
    String content = "no database at all ".repeat(1000);
    Path store = Files.writeString(directory.resolve("pumphouse.db"), content);

    assertFailsInOneLine(
        runCliCommand(directory, "coordinator", "--data", directory, "--listen", "127.0.0.1:0"),
        "is damaged");
    assertFailsInOneLine(
        runCliCommand(directory, "backup", "--data", directory, directory.resolve("backup")),
        "is damaged");

    assertThat(store).hasContent(content);
  }
}
