package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitError;
import static dev.pumphouse.it.agent.TestTasks.awaitPids;
import static dev.pumphouse.it.agent.TestTasks.getPid;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommandTaskIT {
  @InEveryClusterMode
  void argumentsEnvironmentDirectoryAndStdinArriveUnchanged(
      ClusterMode mode, @TempDir Path directory) throws IOException {
    byte[] input = new byte[300_000];
    new Random(1).nextBytes(input);
    Path program = Files.writeString(directory.resolve("a=b"), "#!/bin/sh\npwd\n");
    assertThat(program.toFile().setExecutable(true)).isTrue();
    try (Pumphouse house = mode.openSession()) {
      assertThat(
              house
                  .runCommand("printf", "[%s]", "a  b", "", "$(id)", "*", "'\"\n")
                  .await()
                  .stdout())
          .isEqualTo("[a  b][][$(id)][*]['\"\n]");
      Command environment =
          Command.of("printenv", "A", "b.c").environment("A", "1=2 $x").environment("b.c", "3");
      assertThat(house.runCommand(environment).await().stdout()).isEqualTo("1=2 $x\n3\n");
      Command relativeProgram = Command.of("./a=b").environment("b.c", "3");
      assertThat(house.runCommand(relativeProgram.directory(directory)).await().stdout())
          .isEqualTo(directory.toRealPath() + "\n");
      assertThat(house.runCommand(Command.of("cat").stdin(input)).await().stdoutBytes())
          .isEqualTo(input);
      assertThat(house.runCommand("cat").await().stdout()).isEmpty();
      assertThat(house.runCommand(Command.of("true").stdin(input)).await().exitCode()).isZero();
    }
  }

  @InEveryClusterMode
  void failedCommandKeepsItsExitCodeOutputAndLog(ClusterMode mode) {
    try (Pumphouse house = mode.openSession()) {
      LogCollector log = new LogCollector(house);

      TaskHandle<CommandResult> task =
          house.runCommand(Command.shell("echo out; printf bad >&2; exit 7"));

      assertThat(awaitError(house, task, TaskState.FAILED).message()).isEqualTo("exit code 7: bad");
      assertThat(task.result().exitCode()).isEqualTo(7);
      assertThat(task.result().stdout()).isEqualTo("out\n");
      assertThat(task.result().stderr()).isEqualTo("bad");
      assertThat(log.awaitLines(task)).containsExactlyInAnyOrder("STDOUT out", "STDERR bad");
    }
  }

  @Test
  void commandIsADirectChildOfTheAgentAndOutputOverTheLimitIsCounted() {
    try (Pumphouse house = ClusterMode.EMBEDDED.openSession()) {
      assertThat(house.runCommand(Command.shell("echo $PPID")).await().stdout())
          .isEqualTo(getPid() + "\n");

      CommandResult largeOutput = house.runCommand("head", "-c", "40000000", "/dev/zero").await();

      assertThat(largeOutput.isTruncated()).isTrue();
      assertThat(largeOutput.stdoutSize()).isEqualTo(40_000_000);
      assertThat(largeOutput.stdoutBytes().length).isEqualTo(31 << 20);
    }
  }

  @InEveryClusterMode
  void commandThatCannotStartFailsWithTheCause(ClusterMode mode, @TempDir Path directory)
      throws IOException {
    Path text = Files.createFile(directory.resolve("text"));
    try (Pumphouse house = mode.openSession()) {
      Map.of(
              "\"no-such-program\" was not found",
              Command.of("no-such-program"),
              text + " is not an executable file",
              Command.of(text.toString()),
              "no such file or directory",
              Command.of("true").directory(directory.resolve("missing")))
          .forEach(
              (cause, command) -> {
                TaskError error = awaitError(house, house.runCommand(command), TaskState.FAILED);
                assertThat(error.kind()).isEqualTo(TaskError.Kind.INVALID);
                assertThat(error.message()).contains(cause);
              });
    }
  }

  @InEveryClusterMode
  void commandIsRetriedUntilItSucceeds(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(ClusterMode.builder().retry(Retry.attempts(5)))) {
      Command succeedsOnThirdAttempt =
          Command.shell("echo $PUMPHOUSE_ATTEMPT; [ $PUMPHOUSE_ATTEMPT = 3 ]");

      assertThat(house.runCommand(succeedsOnThirdAttempt).await().stdout()).isEqualTo("3\n");
    }
  }

  @InEveryClusterMode
  void cancelAppliesTheGracePeriodToTheWholeProcessTree(ClusterMode mode, @TempDir Path directory)
      throws IOException {
    Path pids = directory.resolve("pids");
    String child =
        """
        trap 'sleep 0.1; echo closing; sleep 0.1; echo closed; exit' TERM
        echo $$ >>"$0"
        while :; do sleep 0.05; done
        """;
    Command parent = Command.shell("sh -c \"$1\" \"$2\"; echo unreached", child, pids.toString());
    try (Pumphouse house = mode.openSession()) {
      TaskHandle<CommandResult> task = house.runCommand(parent.grace(Duration.ofDays(1)));
      awaitPids(pids, 1);

      task.cancel();

      awaitError(house, task, TaskState.CANCELLED);
      assertThat(task.result().stdout()).isEqualTo("closing\nclosed\n");
      assertThat(task.result().exitCode()).isEqualTo(128 + 15);
    }
  }

  /**
   * The command and its child ignore SIGTERM, and their process ids are written to {@code pids}.
   */
  private static Command createSigtermIgnoringCommand(Path pids) {
    return Command.shell(
        "trap '' TERM; sleep 600 & printf '%s\\n' $$ $! >\"$1\"; wait", pids.toString());
  }

  @InEveryClusterMode
  void commandThatIgnoresSigtermIsKilledWithItsChildren(ClusterMode mode, @TempDir Path directory)
      throws IOException {
    try (Pumphouse house = mode.openSession(ClusterMode.builder().maxWorkers(2))) {
      TaskHandle<CommandResult> cancelled =
          house.runCommand(
              createSigtermIgnoringCommand(directory.resolve("cancelled"))
                  .grace(Duration.ofMillis(100)));
      TaskHandle<CommandResult> killed =
          house.runCommand(
              createSigtermIgnoringCommand(directory.resolve("killed")).grace(Duration.ofDays(1)));
      List<Long> pids = new ArrayList<>(awaitPids(directory.resolve("cancelled"), 2));
      pids.addAll(awaitPids(directory.resolve("killed"), 2));

      cancelled.cancel();
      killed.kill();

      awaitError(house, cancelled, TaskState.CANCELLED);
      awaitError(house, killed, TaskState.KILLED);
      assertThat(cancelled.result().exitCode()).isEqualTo(128 + 9);
      Processes.awaitExit(pids);
    }
  }

  @InEveryClusterMode
  void timeoutAndStallTimeoutEndACommand(ClusterMode mode) {
    Duration timeout = Duration.ofMillis(100);
    try (Pumphouse house = mode.openSession()) {
      for (TaskOptions options :
          List.of(
              TaskOptions.defaults().timeout(timeout),
              TaskOptions.defaults().stallTimeout(timeout))) {
        TaskHandle<CommandResult> task = house.runCommand(Command.of("sleep", "600"), options);

        awaitError(house, task, TaskState.TIMED_OUT);
        assertThat(task.result().exitCode()).isEqualTo(128 + 15);
      }
    }
  }

  @Test
  void outputThatAChildCopiesAfterTheExitIsCaptured() {
    try (Pumphouse house = ClusterMode.EMBEDDED.openSession()) {
      Command command = Command.of("bash", "-c", "exec > >(sleep 0.1; cat); echo out");

      assertThat(house.runCommand(command).await().stdout()).isEqualTo("out\n");
    }
  }

  @Test
  void orphanProcessThatHoldsThePipesIsKilled() {
    try (Pumphouse house = ClusterMode.EMBEDDED.openSession()) {
      String child = house.runCommand(Command.shell("sleep 600 & echo $!")).await().stdout();

      Processes.awaitExit(List.of(Long.valueOf(child.strip())));
    }
  }
}
