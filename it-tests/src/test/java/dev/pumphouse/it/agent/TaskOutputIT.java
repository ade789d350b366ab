package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitError;
import static dev.pumphouse.it.agent.TestTasks.submitPidTask;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskState;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A task's output is in its own log, whatever the task does to its streams and whatever its
 * outcome.
 */
class TaskOutputIT {

  @Test
  @SuppressWarnings("ClosingStandardOutputStreams")
  void closedAndReplacedStreamsDoNotAffectLaterTasks() {
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      LogCollector log = new LogCollector(house);
      TaskHandle<Long> closing =
          house.submit(
              runtime -> {
                runtime.workerState().put("logger", System.out);
                try (PrintWriter writer = new PrintWriter(System.out, false, UTF_8)) {
                  writer.print("closed");
                }
                System.err.close();
                System.in.close();
                return TestTasks.getPid();
              });
      TaskHandle<?> replacing =
          house.execute(
              runtime -> {
                System.setOut(new PrintStream(new BufferedOutputStream(System.out), false, UTF_8));
                System.out.print("buffered");
                System.setErr(null);
                System.setIn(new ByteArrayInputStream(new byte[1]));
              });
      TaskHandle<Long> later =
          house.submit(
              runtime -> {
                System.out.println("read " + System.in.read());
                System.err.println("error");
                ((PrintStream) runtime.workerState().get("logger")).println("logger");
                return TestTasks.getPid();
              });

      assertThat(log.awaitLines(closing)).containsExactly("STDOUT closed");
      assertThat(log.awaitLines(replacing)).containsExactly("STDOUT buffered");
      assertThat(log.awaitLines(later))
          .containsExactly("STDOUT read -1", "STDERR error", "STDOUT logger");
      assertThat(later.await()).isEqualTo(closing.await());
    }
  }

  @Test
  void streamInstalledByInitRemainsInstalled() {
    PumphouseBuilder builder =
        createReusingBuilder(1)
            .workerInit(
                runtime -> {
                  System.setOut(System.err);
                });
    try (Pumphouse house = builder.embedded()) {
      LogCollector log = new LogCollector(house);
      submitPidTask(house).await();

      assertThat(log.awaitLines(house.execute(runtime -> System.out.println("redirected"))))
          .containsExactly("STDERR redirected");
    }
  }

  @Test
  void workerWhoseDescriptorWasClosedIsReplaced() {
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      LogCollector log = new LogCollector(house);
      house.execute(runtime -> new FileOutputStream(FileDescriptor.out).close()).await();

      TaskHandle<?> later =
          house.submit(
              runtime -> new ProcessBuilder("echo", "child").inheritIO().start().waitFor());

      assertThat(log.awaitLines(later)).containsExactly("STDERR child");
    }
  }

  private static void printPartialLines(int dotCount) {
    for (int i = 0; i < dotCount; i++) {
      System.out.write('.');
    }
    System.err.print("año");
  }

  /** With 20,000 writes the text passes through the memory-mapped buffer, and fills it. */
  @ParameterizedTest
  @ValueSource(ints = {3, 20_000})
  void partialLinesAreLoggedForEveryOutcome(int dotCount, @TempDir Path directory)
      throws IOException {
    Path printed = directory.resolve("printed");
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      LogCollector log = new LogCollector(house);
      TaskHandle<?> completed = house.execute(runtime -> printPartialLines(dotCount));
      TaskHandle<?> exited =
          house.execute(
              runtime -> {
                printPartialLines(dotCount);
                System.exit(3);
              });
      TaskHandle<?> halted =
          house.execute(
              runtime -> {
                printPartialLines(dotCount);
                Runtime.getRuntime().halt(3);
              });
      TaskHandle<?> killed =
          house.execute(
              runtime -> {
                printPartialLines(dotCount);
                TestTasks.recordPid(printed);
                TestTasks.blockForever();
              });
      TestTasks.awaitPids(printed, 1);
      killed.kill();
      awaitError(house, killed, TaskState.KILLED);

      for (TaskHandle<?> task : List.of(completed, exited, halted, killed)) {
        assertThat(String.join("", log.awaitLines(task)).replace("STDOUT ", ""))
            .isEqualTo(".".repeat(dotCount) + "STDERR año");
      }
    }
  }

  @Test
  void descriptorOutputOfPrefetchedTasksIsInTheirOwnLogs() {
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      LogCollector log = new LogCollector(house);
      List<TaskHandle<Void>> tasks =
          IntStream.range(0, 3000)
              .mapToObj(
                  index ->
                      house.execute(
                          runtime ->
                              new FileOutputStream(FileDescriptor.out)
                                  .write(("task " + index).getBytes(UTF_8))))
              .toList();
      house.awaitAll();

      for (int index = 0; index < tasks.size(); index++) {
        assertThat(log.awaitLines(tasks.get(index))).containsExactly("STDERR task " + index);
      }
    }
  }
}
