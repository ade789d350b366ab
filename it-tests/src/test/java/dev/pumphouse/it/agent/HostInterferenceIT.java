package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitError;
import static dev.pumphouse.it.agent.TestTasks.awaitPids;
import static dev.pumphouse.it.agent.TestTasks.blockForever;
import static dev.pumphouse.it.agent.TestTasks.getPid;
import static dev.pumphouse.it.agent.TestTasks.submitLatchedTask;
import static dev.pumphouse.it.agent.TestTasks.submitPidTask;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.common.util.FileOwnership;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Prerequisites;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Sessions;
import dev.pumphouse.it.support.Wait;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The host deletes an agent's files, signals its workers, stalls its disk or limits its threads.
 */
class HostInterferenceIT {
  @TempDir Path directory;

  private static PumphouseBuilder createApplicationBuilder() {
    return Pumphouse.builder()
        .classPath(
            List.of(
                ClassPaths.getCodeLocation(HostInterferenceIT.class),
                ClassPaths.getCodeLocation(Pumphouse.class)))
        .maxWorkers(1);
  }

  /** Deletes its temporary directory, in which is its cache too, between tasks. */
  static final class CleanedApplication {
    private CleanedApplication() {}

    /** No worker loads this class before the deletion. */
    private static final class LateClass {
      static byte[] createLargeResult() throws IOException {
        Files.createTempFile("task", "").toFile().deleteOnExit();
        return new byte[2 << 20];
      }
    }

    public static void main(String[] args) throws Exception {
      Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
      try (Pumphouse reusing = createApplicationBuilder().maxTasksPerWorker(9).embedded();
          Pumphouse prestarting = createApplicationBuilder().embedded()) {
        submitPidTask(reusing).await();
        submitPidTask(prestarting).await();
        deleteDirectory(temporary);
        for (Pumphouse house : List.of(reusing, prestarting)) {
          System.out.println(house.submit(runtime -> LateClass.createLargeResult()).await().length);
        }
        deleteDirectory(temporary);
        System.out.println(reusing.runScript("return 6 * 7;", "script").await());
        for (Path data : FileOwnership.listMatching(temporary, "pumphouse\\d+")) {
          while (new ProcessBuilder("flock", "-n", data.toString(), "true").start().waitFor()
              == 0) {
            Thread.sleep(10);
          }
          System.out.println("locked");
        }
      }
    }

    /** A rename is atomic, whatever the agent is writing. */
    private static void deleteDirectory(Path directory) throws IOException {
      Files.move(directory, directory.resolveSibling("deleted" + System.nanoTime()));
    }
  }

  @Test
  void tasksCompleteAfterTheTemporaryAndCacheDirectoriesAreDeleted() throws IOException {
    Path temporary = Files.createDirectory(directory.resolve("tmp"));
    ProcessBuilder command = Program.createJavaCommand(CleanedApplication.class);
    command.command().add(1, "-Djava.io.tmpdir=" + temporary);
    command.environment().put("XDG_CACHE_HOME", temporary.toString());

    assertThat(Program.run(directory, command).awaitSuccess().readStdout().lines())
        .startsWith("2097152", "2097152", "42", "locked");
  }

  /** Finishes its work in a shutdown hook. */
  static final class GracefulApplication {
    private GracefulApplication() {}

    public static void main(String[] args) throws Exception {
      Path directory = Path.of(args[0]);
      Pumphouse house = createApplicationBuilder().maxTasksPerWorker(9).embedded();
      TaskHandle<Long> running = submitLatchedTask(house, directory);
      TaskHandle<Long> queued = submitPidTask(house);
      Runtime.getRuntime()
          .addShutdownHook(
              new Thread(
                  () -> {
                    System.out.println("running task completed in " + running.await());
                    System.out.println("queued task completed in " + queued.await());
                    house.close();
                  }));
      blockForever();
    }
  }

  @Test
  void tasksFinishWhenSigtermReachesTheApplicationAndAllItsChildren() throws IOException {
    try (Program application =
        Program.start(directory, Program.createJavaCommand(GracefulApplication.class, directory))) {
      long workerPid = awaitPids(directory.resolve("started"), 1).get(0);
      List<Long> descendantPids = application.listDescendantPids();

      application.getProcess().descendants().forEach(ProcessHandle::destroy);
      application.sendSignal("TERM");
      Wait.until(
          "the worker's shutdown hook",
          () -> listThreadNames(workerPid).contains("pumphouse-termi"));
      Files.createFile(directory.resolve("latch"));

      assertThat(application.awaitExitCode()).isEqualTo(128 + 15);
      assertThat(application.readStdout())
          .contains("running task completed in " + workerPid, "queued task completed");
      Processes.awaitExit(descendantPids);
    }
  }

  /** The kernel keeps 15 characters of each name. */
  private static List<String> listThreadNames(long pid) throws IOException {
    List<String> names = new ArrayList<>();
    for (Path thread : FileOwnership.listMatching(Path.of("/proc/" + pid + "/task"), "\\d+")) {
      try {
        names.add(Files.readString(thread.resolve("comm")).strip());
      } catch (IOException threadEnded) {
        // It is not the thread that the test waits for.
      }
    }
    return names;
  }

  @Test
  void timeoutIsEnforcedWhileAReadOfAnotherWorkersFileIsBlocked() throws Exception {
    try (Pumphouse house = ClusterMode.builder().maxWorkers(2).embedded()) {
      Path fifo = directory.resolve("fifo");
      Program.run(directory, new ProcessBuilder("mkfifo", fifo.toString())).awaitSuccess();
      // After a crash the agent reads the worker's unsent output, and a FIFO blocks that read.
      TaskHandle<Void> crashed =
          house.execute(
              runtime -> {
                Path workerScratch = runtime.scratch().getParent();
                Files.createSymbolicLink(
                    workerScratch
                        .getParent()
                        .resolveSibling(workerScratch.getFileName() + ".stdout"),
                    fifo);
                Runtime.getRuntime().halt(1);
              });

      try (OutputStream openedByTheAgent = new FileOutputStream(fifo.toFile())) {
        TaskOptions options = TaskOptions.defaults().timeout(Duration.ofMillis(100));
        awaitError(house, house.execute(runtime -> blockForever(), options), TaskState.TIMED_OUT);
        assertThat(crashed.isDone()).isFalse();
      }

      awaitError(house, crashed, TaskState.FAILED);
    }
  }

  /** Starts threads until the limit is reached, and takes each one that becomes free. */
  private static void leakThreads(Path directory) throws Exception {
    while (true) {
      try {
        new Thread(LockSupport::park).start();
      } catch (OutOfMemoryError threadLimit) {
        Files.writeString(directory.resolve("exhausted"), "");
        Thread.sleep(1);
      }
    }
  }

  @Test
  void tasksEndWhenATaskHasExhaustedTheThreadLimit() throws IOException {
    // The limit does not apply to root, and counts all the threads of a user or a user namespace.
    String isolation =
        System.getProperty("user.name").equals("root")
            ? "setpriv --reuid=%d --inh-caps=+dac_override --ambient-caps=+dac_override"
                .formatted(1_000_000 + getPid())
            : "unshare --user --map-current-user";
    List<String> limit = List.of((isolation + " prlimit --nproc=150").split(" ", -1));
    Prerequisites.assumeAvailable(
        Program.run(
                    directory,
                    new ProcessBuilder(Stream.concat(limit.stream(), Stream.of("true")).toList()))
                .awaitExitCode()
            == 0,
        "HostInterferenceIT cannot limit the threads of an agent");
    // The agent checks its access to some files without the capability.
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house =
            cluster.connect(
                ClusterMode.builder().maxWorkers(8).workerJvmOptions("-Xlog:disable"))) {
      ProcessBuilder agent =
          Program.createCliCommand(
              "agent",
              "--slots",
              8,
              "--data",
              cluster.getAgentDataDirectory("limited"),
              "--ticket",
              cluster.getDataDirectory().resolve("agent.ticket"));
      agent.command().addAll(0, limit);
      cluster.startProcess(agent).awaitOutput("has joined");
      TaskHandle<CommandResult> running = house.runCommand("sleep", "600");
      Sessions.awaitState(running, TaskState.RUNNING);
      Path signals = directory;
      TaskHandle<Void> leaker = house.execute(runtime -> leakThreads(signals));
      Wait.until("the thread limit", () -> Files.exists(directory.resolve("exhausted")));

      TaskOptions options = TaskOptions.defaults().timeout(Duration.ofMillis(200));
      List<TaskHandle<CommandResult>> commands =
          Stream.generate(() -> house.runCommand(Command.of("sleep", "600"), options))
              .limit(5)
              .toList();
      running.kill();
      awaitError(house, running, TaskState.KILLED);
      leaker.kill();
      awaitError(house, leaker, TaskState.KILLED);

      commands.forEach(command -> awaitError(house, command, TaskState.TIMED_OUT));
    }
  }

  @Test
  void tasksRunWhenTheTemporaryAndHomeDirectoriesAreNoexec() throws IOException {
    Path mount = Files.createDirectory(directory.resolve("noexec"));
    List<String> prefix =
        List.of(
            "unshare",
            "-rm",
            "sh",
            "-ec",
            "mount -t tmpfs -o noexec tmpfs \"$0\"; exec \"$@\"",
            mount.toString());
    Prerequisites.assumeAvailable(
        Program.run(
                    directory,
                    new ProcessBuilder(Stream.concat(prefix.stream(), Stream.of("true")).toList()))
                .awaitExitCode()
            == 0,
        "HostInterferenceIT cannot mount a tmpfs in a new namespace");
    ProcessBuilder command = Program.createJavaCommand(CommandApplication.class);
    command.command().addAll(1, List.of("-Djava.io.tmpdir=" + mount, "-Duser.home=" + mount));
    command.environment().remove("XDG_CACHE_HOME");
    command.command().addAll(0, prefix);

    assertThat(Program.run(directory, command).awaitSuccess().readStdout()).isEqualTo("command\n");
  }

  static final class CommandApplication {
    private CommandApplication() {}

    public static void main(String[] args) {
      try (Pumphouse house = Pumphouse.builder().classPath(List.of()).maxWorkers(1).embedded()) {
        System.out.print(house.runCommand("echo", "command").await().stdout());
      }
    }
  }
}
