package dev.pumphouse.it.agent;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ExecutionLog;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Task bodies for the agent tests. They signal through files, which need no connection and no pump.
 */
final class TestTasks {
  private TestTasks() {}

  static long getPid() {
    return ProcessHandle.current().pid();
  }

  /** Appends the current process id to {@code file}. */
  static void recordPid(Path file) throws IOException {
    new ExecutionLog(file.toString()).append(getPid());
  }

  /** Returns the process ids in {@code file}, in order. */
  static List<Long> readPids(Path file) throws IOException {
    return new ExecutionLog(file.toString()).readLines().stream().map(Long::valueOf).toList();
  }

  /** Waits until {@code file} has at least {@code count} process ids. Called by the test. */
  @CanIgnoreReturnValue
  static List<Long> awaitPids(Path file, int count) throws IOException {
    Wait.until(count + " process ids in " + file, () -> readPids(file).size() >= count);
    return readPids(file);
  }

  /** Waits until {@code file} exists. Called by a task. */
  static void awaitFile(Path file) throws InterruptedException {
    while (!Files.exists(file)) {
      Thread.sleep(10);
    }
  }

  static void blockForever() throws InterruptedException {
    Thread.sleep(Long.MAX_VALUE);
  }

  static TaskHandle<Long> submitPidTask(Pumphouse house) {
    return house.submit(runtime -> getPid());
  }

  /** Submits {@code count} tasks at once, and returns their workers' process ids in task order. */
  static List<Long> collectWorkerPids(Pumphouse house, int count) {
    List<TaskHandle<Long>> tasks =
        Stream.generate(() -> submitPidTask(house)).limit(count).toList();
    return tasks.stream().map(TaskHandle::await).toList();
  }

  /**
   * Submits a task that returns its worker's process id. Given a directory, the task first appends
   * that id to the file "started" and waits for the file "latch". All these tasks share one
   * function, so short ones make the coordinator prefetch those that follow.
   */
  static TaskHandle<Long> submitLatchedTask(Pumphouse house, Path directoryOrNull) {
    return house.submit(
        runtime -> {
          if (directoryOrNull != null) {
            recordPid(directoryOrNull.resolve("started"));
            awaitFile(directoryOrNull.resolve("latch"));
          }
          return getPid();
        });
  }

  static List<TaskHandle<Long>> submitShortTasks(Pumphouse house, int count) {
    return Stream.generate(() -> submitLatchedTask(house, null)).limit(count).toList();
  }

  /**
   * Waits for {@code task}, asserts that it ended in {@code expectedState}, and returns its error.
   */
  @CanIgnoreReturnValue
  static TaskError awaitError(Pumphouse house, TaskHandle<?> task, TaskState expectedState) {
    house.awaitAll(task);
    assertThat(task.state()).as("%s, with %s", task, task.error()).isEqualTo(expectedState);
    return task.error().orElseThrow();
  }
}
