package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitFile;
import static dev.pumphouse.it.agent.TestTasks.awaitPids;
import static dev.pumphouse.it.agent.TestTasks.blockForever;
import static dev.pumphouse.it.agent.TestTasks.getPid;
import static dev.pumphouse.it.agent.TestTasks.readPids;
import static dev.pumphouse.it.agent.TestTasks.submitLatchedTask;
import static dev.pumphouse.it.agent.TestTasks.submitPidTask;
import static dev.pumphouse.it.agent.TestTasks.submitShortTasks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an agent hides from its child processes, and what remains after the agent exits. */
class AgentProcessIT {
  /** Starts a busy, an idle and a starting worker and a command, and then prints "occupied". */
  static final class BusyApplication {
    private BusyApplication() {}

    public static void main(String[] args) throws Exception {
      Path directory = Path.of(args[0]);
      Function<PumphouseBuilder, Pumphouse> opener =
          builder -> args.length > 1 ? builder.connect(Path.of(args[1])) : builder.embedded();
      Path started = directory.resolve("started");
      Path paused = directory.resolve("paused");

      Pumphouse house = opener.apply(createBuilder().maxWorkers(3).maxTasksPerWorker(9));
      submitLatchedTask(house, directory);
      house.runCommand(
          Command.shell(
              "timeout 600 sh -c 'echo $$ >>\"$0\"; exec sleep 600' \"$1\"; :",
              started.toString()));
      while (readPids(started).size() < 2) {
        Thread.sleep(10);
      }
      submitPidTask(house).await();
      submitPidTask(
          opener.apply(
              createBuilder()
                  .maxWorkers(1)
                  .workerJvmOptions(
                      "-XX:+UnlockDiagnosticVMOptions",
                      "-XX:+PauseAtStartup",
                      "-XX:PauseAtStartupFile=" + paused)));
      awaitFile(paused);
      System.out.println("occupied");
      blockForever();
    }

    private static PumphouseBuilder createBuilder() {
      return Pumphouse.builder()
          .classPath(
              List.of(
                  ClassPaths.getCodeLocation(BusyApplication.class),
                  ClassPaths.getCodeLocation(Pumphouse.class)));
    }
  }

  private static void killAndAwaitDescendants(Program parent) {
    List<Long> descendantPids = parent.listDescendantPids();
    assertThat(Processes.listWorkerPids(parent.getProcess().toHandle()))
        .hasSizeGreaterThanOrEqualTo(3);
    assertThat(descendantPids)
        .anyMatch(pid -> Processes.readCommandLine(pid).contains("sleep 600"));

    parent.close();

    Processes.awaitExit(descendantPids);
  }

  @Test
  void killedAgentLeavesNoProcess(@TempDir Path directory) {
    try (RealCluster cluster = new RealCluster(directory)) {
      Program agent = cluster.startAgent("killed", 4);
      cluster
          .startProcess(
              Program.createJavaCommand(
                  BusyApplication.class, directory, cluster.getClientTicketFile()))
          .awaitOutput("occupied");

      killAndAwaitDescendants(agent);

      assertThat(cluster.getAgentDataDirectory("killed").resolve("work")).isEmptyDirectory();
    }
  }

  @Test
  void killedApplicationLeavesNoProcessAndNoFile(
      @TempDir Path directory, @TempDir Path tempDirectory) {
    ProcessBuilder applicationCommand = Program.createJavaCommand(BusyApplication.class, directory);
    applicationCommand.command().add(1, "-Djava.io.tmpdir=" + tempDirectory);
    applicationCommand.environment().put("no.shell.name", "must not confuse the reaper");
    try (Program application = Program.start(directory, applicationCommand)) {
      killAndAwaitDescendants(application.awaitOutput("occupied"));
    }

    assertThat(tempDirectory).isEmptyDirectory();
  }

  @Test
  void agentKilledDuringASpawnBurstLeavesNoCommandOrDaemon(@TempDir Path directory)
      throws IOException {
    Path started = directory.resolve("started");
    String sleep = "sleep 600.0" + getPid(); // Unique among the host's command lines.
    Command command =
        Command.shell(
            "setsid -f %s >&- 2>&-; echo $$ >>\"$1\"; exec %s".formatted(sleep, sleep),
            started.toString());
    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house = cluster.connect(ClusterMode.builder().session("burst"))) {
      Program agent = cluster.startAgent("killed", 80);
      for (int i = 0; i < 80; i++) {
        house.runCommand(command);
      }
      TestTasks.awaitPids(started, 50);
      assertThat(countProcessesMatching(sleep)).isGreaterThanOrEqualTo(50);

      agent.close();

      Wait.until("the commands to exit", () -> countProcessesMatching(sleep) == 0);
      Wait.until(
          "the reaper to exit",
          () -> countProcessesMatching(cluster.getAgentDataDirectory("killed").toString()) == 0);
    }
  }

  private static long countProcessesMatching(String commandLineText) {
    return ProcessHandle.allProcesses()
        .filter(process -> Processes.readCommandLine(process.pid()).contains(commandLineText))
        .count();
  }

  @Test
  void workersAndCommandsInheritNeitherTheSecretNorTheAgentsJvmOptions(@TempDir Path directory) {
    try (RealCluster cluster = new RealCluster(directory)) {
      Path ticket = cluster.getDataDirectory().resolve("agent.ticket");
      ProcessBuilder agent =
          Program.createCliCommand("agent", "--data", cluster.getAgentDataDirectory("one"));
      agent.environment().put("PUMPHOUSE_TICKET", ticket.toString());
      agent.environment().put("JAVA_TOOL_OPTIONS", "-Dmeant.for=agent");
      agent.environment().put("INHERITED", "yes");
      cluster.startProcess(agent).awaitOutput("has joined");
      try (Pumphouse house = cluster.connect(ClusterMode.builder())) {
        TaskHandle<String> worker =
            house.submit(
                runtime ->
                    System.getenv()
                        + " "
                        + System.getProperties()
                        + Processes.readCommandLine(getPid()));

        assertThat(worker.await()).contains("WorkerMain").doesNotContain("meant.for");
        for (String environment :
            List.of(worker.await(), house.runCommand("env").await().stdout())) {
          assertThat(environment)
              .contains("INHERITED=yes")
              .doesNotContain(Ticket.read(ticket).secret(), "agent.ticket");
        }
      }
    }
  }

  @Test
  void twentySessionsShareNoWorkerAndStayWithinTheAgentsWorkerLimit(@TempDir Path directory) {
    try (RealCluster cluster = new RealCluster(directory)) {
      ProcessHandle agent = cluster.startAgent("small", 2).getProcess().toHandle();
      List<Pumphouse> sessions = new ArrayList<>();
      try {
        List<TaskHandle<String>> tasks = new ArrayList<>();
        for (int n = 0; n < 20; n++) {
          sessions.add(
              cluster.connect(
                  ClusterMode.builder().maxTasksPerWorker(9).workerJvmOptions("-Dn=" + n)));
        }
        sessions.forEach(house -> tasks.add(house.submit(runtime -> System.getProperty("n"))));

        Wait.until(
            "every session's task to end",
            () -> {
              // Workers that are still alive after the listing were all alive at the same time.
              assertThat(Processes.listWorkerPids(agent).stream().filter(Processes::isRunning))
                  .hasSizeLessThanOrEqualTo(4);
              return tasks.stream().allMatch(TaskHandle::isDone);
            });

        for (int n = 0; n < 20; n++) {
          assertThat(tasks.get(n).await()).isEqualTo(String.valueOf(n));
        }
      } finally {
        sessions.forEach(Pumphouse::close);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void drainFinishesTheRunningTaskAndRequeuesTheOthers(boolean bySignal, @TempDir Path directory)
      throws IOException {
    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house = cluster.connect(ClusterMode.builder().maxTasksPerWorker(100_000))) {
      Program drainingAgent = cluster.startAgent("leaving", 1);
      house.awaitAll(submitShortTasks(house, 500));
      TaskHandle<Long> running = submitLatchedTask(house, directory);
      List<TaskHandle<Long>> queuedTasks = submitShortTasks(house, 50);
      long oldWorkerPid = awaitPids(directory.resolve("started"), 1).get(0);

      if (bySignal) {
        drainingAgent.sendSignal("TERM");
        drainingAgent.awaitOutput("Draining");
      } else {
        assertThat(cluster.runCliCommand("drain", "leaving").awaitExitCode()).isZero();
      }
      cluster.startAgent("staying", 1);

      // There are no retries, so a task that had used its attempt could not complete.
      assertThat(queuedTasks.stream().map(TaskHandle::await)).doesNotContain(oldWorkerPid);
      Files.createFile(directory.resolve("latch"));
      assertThat(running.await()).isEqualTo(oldWorkerPid);
      assertThat(drainingAgent.awaitExitCode()).isZero();
      assertThat(drainingAgent.readStderr()).doesNotContain("Lost the coordinator");
      assertThat(Processes.isRunning(oldWorkerPid)).isFalse();
    }
  }
}
