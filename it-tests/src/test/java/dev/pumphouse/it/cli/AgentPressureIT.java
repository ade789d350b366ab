package dev.pumphouse.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An embedded agent that is paused, or low on memory, still reports the correct outcome. */
class AgentPressureIT {
  @TempDir Path directory;

  @Test
  void largestStdinIsDeliveredOnAHostWithLittleMemory() throws IOException {
    Path input = Files.write(directory.resolve("input"), new byte[60 << 20]);
    ProcessBuilder exec = Program.createCliCommand("exec", "--stdin", "--", "wc", "-c");
    exec.environment().put("PUMPHOUSE_JAVA_OPTS", "-XX:MaxRAM=1g");

    assertThat(
            Program.run(directory, exec.redirectInput(input.toFile())).awaitSuccess().readStdout())
        .isEqualTo("62914560\n");
  }

  @Test
  void outputThatExhaustsTheHeapFailsTheAttempt() throws IOException {
    Path input = Files.writeString(directory.resolve("input"), "/dev/zero\n");
    ProcessBuilder builder =
        Program.createCliCommand("map", "--input", input, "head", "-c", "30000000");
    builder.environment().put("PUMPHOUSE_JAVA_OPTS", "-Xmx40m");

    Program map = Program.run(directory, builder);

    assertThat(map.readStderr()).contains("1 failed", "OutOfMemoryError");
    assertThat(map.awaitExitCode()).isEqualTo(1);
  }

  @Test
  void pauseDoesNotTimeOutACommandThatWaitsForItsOutputToBeRead() throws Exception {
    String script =
        ": >started; until [ -e paused ]; do sleep 0.02; done; head -c 200000 /dev/zero";

    Program exec = runWithPause("exec", "--timeout", "3s", "--shell", script);

    assertThat(exec.awaitSuccess().readStdout()).hasSize(200_000);
  }

  @Test
  void pauseDoesNotTimeOutAJavaTaskThatHasFinished() throws Exception {
    Files.writeString(
        directory.resolve("task.java"),
        """
        new java.io.File("started").createNewFile();
        while (!new java.io.File("paused").exists()) Thread.sleep(20);
        return "finished";
        """);

    assertThat(runWithPause("run", "--timeout", "3s", "task.java").awaitSuccess().readStdout())
        .contains("finished");
  }

  /** Stops the JVM for longer than the timeout, once the task has started. */
  private Program runWithPause(Object... arguments) throws IOException, InterruptedException {
    try (Program program =
        Program.start(
            directory, Program.createCliCommand(arguments).directory(directory.toFile()))) {
      Wait.until("the task to start", () -> Files.exists(directory.resolve("started")));
      program.sendSignal("STOP");
      Files.createFile(directory.resolve("paused"));
      Thread.sleep(3200);
      program.sendSignal("CONT");
      program.awaitExitCode();
      return program;
    }
  }
}
