package dev.pumphouse.it.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.TaskContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Two real agents, of which one cannot run some tasks, or any. No task has retries. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AgentHealthIT {
  private Path directory;
  private RealCluster cluster;
  private Program faultyAgent;
  private Program healthyAgent;

  @BeforeAll
  void startCluster(@TempDir Path temporaryDirectory) {
    directory = temporaryDirectory;
    cluster = new RealCluster(directory);
    healthyAgent = cluster.startAgent("healthy", 1);
    faultyAgent = cluster.startAgent("faulty", 1, "--label", "host=faulty");
  }

  @AfterAll
  void stopCluster() {
    cluster.close();
  }

  /** Writes beyond {@code limit} bytes then fail, as they do on a full disk. */
  private void limitFileSize(String limit) {
    Program.run(
            directory,
            new ProcessBuilder(
                "prlimit", "--pid=" + faultyAgent.getPid(), "--fsize=" + limit + ":"))
        .awaitSuccess();
  }

  private Program checkHealth() {
    return Program.run(
        directory,
        Program.createCliCommand("health", "--data", cluster.getAgentDataDirectory("faulty")));
  }

  @Test
  void agentThatCannotWriteIsQuarantinedUntilItCan() {
    try (Pumphouse house = cluster.connect(ClusterMode.builder().maxTasksPerWorker(1000))) {
      limitFileSize("10");
      List<TaskHandle<Integer>> tasks =
          Stream.generate(() -> house.submit(TaskContext::attempt)).limit(200).toList();
      assertThat(tasks.stream().map(TaskHandle::await)).containsOnly(1);

      TaskHandle<Integer> pinnedTask =
          house.submit(TaskContext::attempt, TaskOptions.defaults().requireLabel("host", "faulty"));
      Wait.until(
          "health to fail",
          () -> checkHealth().readStdout().startsWith("unhealthy: the agent is quarantined"));
      assertThat(cluster.runCliCommand("agents").readStdout())
          .containsPattern("faulty +quarantined .* cannot write to .*File too large");
      assertThat(cluster.runCliCommand("why", pinnedTask.id()).readStdout())
          .contains("agent faulty is quarantined: cannot write to");

      limitFileSize("unlimited");
      assertThat(pinnedTask.await()).isEqualTo(1);
    }
  }

  /** Returns a Java home that consists of links to the files of this JVM's. */
  private Path createLinkedJavaHome() throws IOException {
    Path realHome = Path.of(System.getProperty("java.home"));
    Path home = directory.resolve("jdk");
    Path libraries = Files.createDirectories(home.resolve("lib"));
    for (String name : List.of("bin", "conf")) {
      Files.createSymbolicLink(home.resolve(name), realHome.resolve(name));
    }
    try (Stream<Path> files = Files.list(realHome.resolve("lib"))) {
      for (Path file : files.toList()) {
        Files.createSymbolicLink(libraries.resolve(file.getFileName()), file);
      }
    }
    return home;
  }

  @Test
  void agentWhoseSpawnHelperIsReplacedIsQuarantined() throws IOException {
    Path home = createLinkedJavaHome();
    Path helper = home.resolve("lib/jspawnhelper");
    ProcessBuilder command =
        Program.createCliCommand(
            "agent",
            "--ticket",
            cluster.getDataDirectory().resolve("agent.ticket"),
            "--data",
            cluster.getAgentDataDirectory("upgraded"),
            "--slots",
            1,
            "--label",
            "host=upgraded");
    // This mechanism, which needs the helper, is the agent's on JDK 25.
    command
        .environment()
        .put(
            "PUMPHOUSE_JAVA_OPTS",
            Program.C1_ONLY_OPTION
                + " -Djdk.lang.Process.launchMechanism=POSIX_SPAWN -Djava.home="
                + home);
    Program agent = cluster.startProcess(command).awaitOutput("has joined");
    Path originalHelper = Files.move(helper, directory.resolve("jspawnhelper"));
    try (Pumphouse house = cluster.connect(ClusterMode.builder())) {
      TaskHandle<Integer> task =
          house.submit(
              TaskContext::attempt, TaskOptions.defaults().requireLabel("host", "upgraded"));
      agent.awaitOutput("Quarantined");

      Files.move(originalHelper, helper);
      assertThat(task.await()).isEqualTo(1);
    } finally {
      agent.sendSignal("TERM");
    }
    assertThat(agent.awaitExitCode()).isZero();
  }

  /** Each agent resolves /proc/self to its own pid, so only one of them finds the program. */
  @Test
  void commandsMoveToTheAgentThatHasTheirProgram() {
    Path program = Path.of("/proc/self/task/" + healthyAgent.getPid() + "/root/bin/sh");
    try (Pumphouse house = cluster.connect(ClusterMode.builder())) {
      Command command = Command.of(program.toString(), "-c", "echo $PUMPHOUSE_ATTEMPT");
      var tasks = IntStream.range(0, 50).mapToObj(index -> house.runCommand(command)).toList();

      assertThat(tasks.stream().map(task -> task.await().stdout().strip())).containsOnly("1");
    }
  }
}
