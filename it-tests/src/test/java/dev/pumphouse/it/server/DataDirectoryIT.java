package dev.pumphouse.it.server;

import static dev.pumphouse.it.server.Servers.assertFailsInOneLine;
import static dev.pumphouse.it.server.Servers.assertSucceeds;
import static dev.pumphouse.it.server.Servers.runCliCommand;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pumphouse deletes and overwrites only the files that it created. */
class DataDirectoryIT {
  private static final String USER_CONTENT = "the user's data";
  private static final List<String> USER_FILES =
      List.of(
          "work/a.txt",
          "work/agent123/a.txt",
          "code/b.py",
          "code/lib/b.py",
          "uploads/c.jpg",
          "cache/d.bin",
          "blobs/result/1-1");

  @TempDir Path directory;

  private static void writeFiles(Path root, List<String> names) throws IOException {
    for (String name : names) {
      Files.createDirectories(root.resolve(name).getParent());
      Files.writeString(root.resolve(name), USER_CONTENT);
    }
  }

  private static void assertUnchanged(Path root, List<String> names) {
    names.forEach(name -> assertThat(root.resolve(name)).hasContent(USER_CONTENT));
  }

  private static void runEmbeddedTask(Path data) {
    try (Pumphouse house = ClusterMode.builder().dataFolder(data).embedded()) {
      assertThat(house.submit(runtime -> 42).await()).isEqualTo(42);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void embeddedClusterKeepsUserFiles(boolean addedAfterFirstRun) throws IOException {
    if (!addedAfterFirstRun) {
      writeFiles(directory, USER_FILES);
    }
    runEmbeddedTask(directory);
    if (addedAfterFirstRun) {
      writeFiles(directory, USER_FILES);
    }
    runEmbeddedTask(directory);

    assertUnchanged(directory, USER_FILES);
  }

  @Test
  void regularFilesAndLinksWithReservedDirectoryNamesAreKept() throws IOException {
    Path data = directory.resolve("data");
    Path linked = directory.resolve("linked");
    writeFiles(data, List.of("work", "code"));
    writeFiles(linked, List.of("c.jpg"));
    Files.createSymbolicLink(data.resolve("uploads"), linked);

    runEmbeddedTask(data);

    assertUnchanged(data, List.of("work", "code", "uploads/c.jpg"));
  }

  /** The coordinator's and the agent's directories have the files that release 0.1.0 leaves. */
  @Test
  void serversKeepUserFilesInDirectoriesWithoutMarkers() throws IOException {
    Path coordinatorData = directory.resolve("coordinator");
    Path agentData = directory.resolve("agent-one");
    for (Path data : List.of(coordinatorData, agentData)) {
      writeFiles(data, USER_FILES);
    }
    Servers.copyFixture("format-1.db", coordinatorData);
    Files.createFile(coordinatorData.resolve("coordinator.lock"));
    Files.writeString(coordinatorData.resolve("coordinator.health"), "L");
    Files.createFile(agentData.resolve("agent.lock"));
    Files.writeString(agentData.resolve("agent.health"), "T");
    Files.writeString(agentData.resolve("agent.id"), "0123456789abcdef");

    for (int runIndex = 0; runIndex < 2; runIndex++) {
      try (RealCluster cluster = new RealCluster(directory);
          Pumphouse house = cluster.connect(ClusterMode.builder())) {
        cluster.startAgent("one", 1);
        assertThat(house.submit(runtime -> 42).await()).isEqualTo(42);
        assertThat(house.schedules().status("yearly").paused()).isTrue();
      }
    }

    assertUnchanged(coordinatorData, USER_FILES);
    assertUnchanged(agentData, USER_FILES);
  }

  @Test
  void restartOfNamedMapKeepsUserFiles() throws IOException {
    writeFiles(directory, USER_FILES);
    Path input = Files.writeString(directory.resolve("input"), "line\n");

    Program map =
        runCliCommand(
            directory,
            "map",
            "--name",
            "job",
            "--restart",
            "--data",
            directory,
            "--input",
            input,
            "echo");

    assertSucceeds(map, "line");
    assertUnchanged(directory, USER_FILES);
  }

  @ParameterizedTest
  @ValueSource(strings = {"client.ticket", "coordinator.health"})
  void coordinatorOverwritesNoUserFile(String name) throws IOException {
    writeFiles(directory, List.of(name));

    assertFailsInOneLine(
        runCliCommand(directory, "coordinator", "--data", directory, "--listen", "127.0.0.1:0"),
        name + " was not written by Pumphouse");
    assertUnchanged(directory, List.of(name));
  }

  @Test
  void agentIdIsNotWrittenThroughALink() throws IOException {
    writeFiles(directory, List.of("notes"));
    Files.createSymbolicLink(directory.resolve("agent.id"), directory.resolve("notes"));

    assertThatThrownBy(() -> runEmbeddedTask(directory))
        .hasMessageContaining("agent.id was not written by Pumphouse");
    assertUnchanged(directory, List.of("notes"));
  }

  @Test
  void danglingStoreLinkIsNotReplacedByAnEmptyStore() throws IOException {
    Path link =
        Files.createSymbolicLink(directory.resolve("pumphouse.db"), Path.of("unmounted/store.db"));

    assertThatThrownBy(() -> runEmbeddedTask(directory))
        .hasMessageContaining("cannot open the store");
    assertThat(link).isSymbolicLink();
  }
}
