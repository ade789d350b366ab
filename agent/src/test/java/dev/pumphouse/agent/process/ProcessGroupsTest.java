package dev.pumphouse.agent.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A command cannot tell whether it was started with posix_spawn or, on a host without it, setsid.
 */
@EnabledOnOs(OS.LINUX)
@ParameterizedClass(name = "posix_spawn: {0}")
@ValueSource(booleans = {false, true})
class ProcessGroupsTest {
  @Parameter boolean usesPosixSpawn;
  @TempDir Path directory;
  private ProcessGroups groups;

  @BeforeEach
  void startReaper() throws IOException {
    assumeTrue(
        !usesPosixSpawn || Libc.AVAILABLE || System.getenv("CI") != null, "needs glibc 2.34");
    groups =
        new ProcessGroups(
            new Reaper(directory.resolve("work"), UUID.randomUUID().toString(), List.of(directory)),
            () -> usesPosixSpawn,
            directory.resolve("no-cgroup"));
  }

  @AfterEach
  void stopReaper() {
    if (groups != null) {
      groups.close();
    }
  }

  private Process startShell(String script, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of("/bin/sh", "-c", script, "sh"));
    command.addAll(List.of(arguments));
    Process process = startCommand(command);
    assertThat(process instanceof PosixSpawnProcess).isEqualTo(usesPosixSpawn);
    return process;
  }

  private Process startCommand(List<String> command) throws IOException {
    Map<String, String> environment = ProcessTrees.createCommandEnvironment(List.of("NAME=1=2 $x"));
    return groups.startCommand(
        new Invocation(command.get(0), command, environment, directory.toString()));
  }

  private static String readOutput(Process process) throws IOException, InterruptedException {
    try (var stdout = process.getInputStream();
        var stderr = process.getErrorStream()) {
      process.getOutputStream().close();
      String output = new String(stdout.readAllBytes(), UTF_8);
      process.waitFor();
      return output + new String(stderr.readAllBytes(), UTF_8);
    }
  }

  /** A process that has ended has no command line, even while nobody has waited for it. */
  private static void awaitProcessExit(String pid) {
    await().until(() -> getCommandLine(pid).isEmpty());
  }

  private static Optional<String> getCommandLine(String pid) {
    return ProcessHandle.of(Long.parseLong(pid.strip()))
        .flatMap(process -> process.info().commandLine());
  }

  @Test
  void commandGetsItsArgumentsEnvironmentDirectoryAndStreams() throws Exception {
    Process process =
        startShell("printf '[%s]' \"$@\" \"$NAME\" \"$(pwd -P)\"; cat >&2; exit 7", "a  b", "");
    try (OutputStream stdin = process.getOutputStream()) {
      stdin.write("input".getBytes(UTF_8));
    }

    assertThat(readOutput(process))
        .isEqualTo("[a  b][][1=2 $x][" + directory.toRealPath() + "]input");
    assertThat(process.exitValue()).isEqualTo(7);
  }

  @Test
  void commandLeadsASessionWithMaximumOomScoreAndOnlyThreeDescriptors() throws Exception {
    Process process =
        startShell(
            "read -r _; cut -d' ' -f5,6 /proc/$$/stat; cat /proc/$$/oom_score_adj; ls /proc/$$/fd");

    assertThat(readOutput(process))
        .isEqualTo("%d %d\n1000\n0\n1\n2\n".formatted(process.pid(), process.pid()));
  }

  @Test
  void signalsReachTheWholeGroup() throws Exception {
    Process process = startShell("sleep 600 & echo $!; wait");
    String child = process.inputReader().readLine();

    groups.terminateTree(process);

    assertThat(process.waitFor()).isEqualTo(128 + 15);
    awaitProcessExit(child);
  }

  @Test
  void daemonThatLeftItsSessionEndsWithTheAgent() throws Exception {
    Process process = startShell("setsid -f sh -c 'echo $$; exec sleep 600 >&- 2>&-'");
    String daemon = readOutput(process);
    groups.sweepTree(process);
    // In the middle of an exec a process shows no environment, and so no marker variable.
    await().until(() -> getCommandLine(daemon).orElse("").endsWith("sleep 600"));

    groups.close();

    awaitProcessExit(daemon);
  }

  @Test
  void scriptThatNamesNoInterpreterRunsInTheShell() throws Exception {
    Path script = Files.writeString(directory.resolve("script"), "echo ran\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();

    assertThat(readOutput(startCommand(List.of(script.toString())))).isEqualTo("ran\n");
  }

  @Test
  void argumentThatIsNotUtf8ArrivesOrIsRejected() throws Exception {
    String script = "printf %s \"$1\" | od -An -tx1";
    if (usesPosixSpawn) {
      assertThat(readOutput(startShell(script, "a\uDCE9"))).isEqualTo(" 61 e9\n");
    } else {
      assertThatThrownBy(() -> startShell(script, "a\uDCE9"))
          .hasMessageContaining("argument 4 is not valid UTF-8");
    }
  }

  @Test
  void variablesWithNonShellNamesReachAWorkerWithoutAppearingInArguments() throws Exception {
    ProcessBuilder worker = new ProcessBuilder("/bin/sh", "-c", "cat /proc/$$/environ >&4");
    String variable = "db.password=s3cret ${HOME} 'a' \\c #";
    ProcessTrees.setEnvironment(worker, List.of(variable));
    worker.environment().remove("PWD");

    Process process = groups.startWorker(worker, directory.resolve("stdout")).process();

    assertThat(readOutput(process).split("\0"))
        .contains(variable)
        .noneMatch(entry -> entry.startsWith("PUMPHOUSE_VARIABLE") || entry.startsWith("PWD="));
    assertThat(worker.command()).startsWith("setsid").noneMatch(word -> word.contains("s3cret"));
  }

  @Test
  void orphanInAnotherGroupIsKilledEvenWithNoEnvironment() throws Exception {
    Process process = startShell("env -i bash -c 'set -m; sleep 600 >&- 2>&- & echo $!'");
    String orphan = readOutput(process);

    groups.sweepTree(process);

    awaitProcessExit(orphan);
  }

  /** As after the reuse of an id: a session with no leader, whose members are all younger. */
  @Test
  void laterSessionWithAnEndedCommandsIdSurvives() throws Exception {
    Path trigger = directory.resolve("trigger");
    Path reply = directory.resolve("reply");
    String daemon = "timeout 60 sh -c 'until [ -e trigger ]; do sleep 0.02; done; : >reply' &";
    Process unrelatedProcess =
        new ProcessBuilder("setsid", "sh", "-c", "read -r _; sleep 0.03; " + daemon)
            .directory(directory.toFile())
            .start();
    OrphanProcessScanner scanner = new OrphanProcessScanner("PUMPHOUSE_MARK=absent");
    scanner.scheduleKill(unrelatedProcess.pid());
    unrelatedProcess.getOutputStream().close();
    unrelatedProcess.waitFor();

    scanner.killOrphans();

    Files.createFile(trigger);
    await().until(() -> Files.exists(reply));
  }

  @Test
  void commandsLeaveNoDescriptorOpen() throws Exception {
    long before = countOpenDescriptors();

    for (int i = 0; i < 50; i++) {
      Process process = startShell("echo done");
      assertThat(readOutput(process)).isEqualTo("done\n");
      groups.sweepTree(process);
    }

    assertThat(countOpenDescriptors()).isLessThan(before + 25);
  }

  private static long countOpenDescriptors() throws IOException {
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      return open.count();
    }
  }
}
