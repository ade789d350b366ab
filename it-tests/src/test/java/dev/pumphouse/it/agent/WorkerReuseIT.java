package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitError;
import static dev.pumphouse.it.agent.TestTasks.blockForever;
import static dev.pumphouse.it.agent.TestTasks.collectWorkerPids;
import static dev.pumphouse.it.agent.TestTasks.submitLatchedTask;
import static dev.pumphouse.it.agent.TestTasks.submitPidTask;
import static dev.pumphouse.it.agent.TestTasks.submitShortTasks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.Task;
import dev.pumphouse.task.TaskContext;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkerReuseIT {
  private static final AtomicInteger TASKS_IN_THIS_JVM = new AtomicInteger();

  @InEveryClusterMode
  void byDefaultEachTaskHasANewProcess(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(ClusterMode.builder().maxWorkers(1))) {
      for (int i = 0; i < 3; i++) {
        TaskHandle<Integer> count = house.submit(runtime -> TASKS_IN_THIS_JVM.incrementAndGet());
        assertThat(count.await()).isEqualTo(1);
      }
    }
  }

  /** Records the process id of each worker that initialises this class. */
  private static final class InitialisationRecorder {
    static {
      try {
        if (System.getProperty("pidFile") != null) {
          TestTasks.recordPid(Path.of(System.getProperty("pidFile")));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    static Task<Long> createTask() {
      return runtime -> TestTasks.getPid();
    }
  }

  @Test
  void prestartedWorkerLoadsButDoesNotInitialiseTheNextTasksClass(@TempDir Path directory)
      throws IOException {
    Path pidFile = directory.resolve("pidFile");
    Path classLoadLog = directory.resolve("loaded");
    PumphouseBuilder builder =
        ClusterMode.builder()
            .maxWorkers(1)
            .workerJvmOptions(
                "-DpidFile=" + pidFile, "-Xlog:class+load:file=" + classLoadLog + "-%p");
    try (Pumphouse house = builder.embedded()) {
      long first = house.submit(InitialisationRecorder.createTask()).await();
      Processes.awaitExit(List.of(first));
      Wait.until("a prestarted worker", () -> !listWorkersLoggingTo(classLoadLog).isEmpty());
      long prestartedPid = listWorkersLoggingTo(classLoadLog).get(0);
      Path log = Path.of(classLoadLog + "-" + prestartedPid);
      Wait.until(
          "the task's class to be loaded",
          () ->
              Files.exists(log)
                  && Files.readString(log).contains(InitialisationRecorder.class.getName()));
      assertThat(TestTasks.readPids(pidFile)).containsExactly(first);

      assertThat(house.submit(InitialisationRecorder.createTask()).await())
          .isEqualTo(prestartedPid);
    }
  }

  /** Matches by log file, since JVM options are in an argument file and not on the command line. */
  private static List<Long> listWorkersLoggingTo(Path logPrefix) {
    return ClusterMode.EMBEDDED.listWorkerPids().stream()
        .filter(pid -> Files.exists(Path.of(logPrefix + "-" + pid)))
        .toList();
  }

  @InEveryClusterMode
  void reusedWorkersRunUpToMaxTasksPerWorker(ClusterMode mode) {
    try (Pumphouse house =
        mode.openSession(ClusterMode.builder().maxWorkers(2).maxTasksPerWorker(20))) {
      Map<Long, Long> tasksByWorker =
          collectWorkerPids(house, 120).stream()
              .collect(Collectors.groupingBy(pid -> pid, Collectors.counting()));

      assertThat(tasksByWorker.values()).hasSizeBetween(6, 7).allMatch(tasks -> tasks <= 20);
    }
  }

  private static void recordStep(TaskContext runtime, String step) {
    runtime.workerState().merge("steps", step, (before, next) -> before + " " + next);
  }

  private static String createRecordStepScript(String step) {
    return "runtime.workerState().merge(\"steps\", \"%s\", (a, b) -> a + \" \" + b);"
        .formatted(step);
  }

  @InEveryClusterMode
  void initRunsOncePerWorkerAndResetBetweenItsTasks(ClusterMode mode) {
    for (PumphouseBuilder builder :
        List.of(
            ClusterMode.builder()
                .workerInitScript(createRecordStepScript("init"))
                .workerResetScript(createRecordStepScript("reset")),
            ClusterMode.builder()
                .workerInit(runtime -> recordStep(runtime, "init"))
                .workerReset(runtime -> recordStep(runtime, "reset")))) {
      try (Pumphouse house = mode.openSession(builder.maxWorkers(1).maxTasksPerWorker(2))) {
        Task<Object> task =
            runtime -> {
              recordStep(runtime, "task");
              return runtime.workerState().get("steps");
            };

        List<TaskHandle<Object>> tasks =
            List.of(house.submit(task), house.submit(task), house.submit(task));

        assertThat(tasks.stream().map(TaskHandle::await))
            .containsExactly("init task", "init task reset task", "init task");
      }
    }
  }

  @InEveryClusterMode
  void onlyAHarmlessFailureLeavesItsWorkerInThePool(ClusterMode mode) {
    PumphouseBuilder builder =
        ClusterMode.builder()
            .maxWorkers(1)
            .maxTasksPerWorker(20)
            .harmlessExceptions(IOException.class);
    try (Pumphouse house = mode.openSession(builder)) {
      TaskHandle<Long> first = submitPidTask(house);
      TaskHandle<Object> harmless =
          house.submit(
              runtime -> {
                throw new EOFException();
              });
      TaskHandle<Long> afterHarmless = submitPidTask(house);
      TaskHandle<Object> harmful =
          house.submit(
              runtime -> {
                throw new IllegalStateException();
              });
      TaskHandle<Long> afterHarmful = submitPidTask(house);

      awaitError(house, harmless, TaskState.FAILED);
      awaitError(house, harmful, TaskState.FAILED);
      assertThat(first.await()).isEqualTo(afterHarmless.await()).isNotEqualTo(afterHarmful.await());
      Processes.awaitExit(List.of(first.await()));
    }
  }

  @InEveryClusterMode
  void failedResetRetiresTheWorkerAndFailsNoTask(ClusterMode mode) {
    PumphouseBuilder builder =
        ClusterMode.builder()
            .maxWorkers(1)
            .maxTasksPerWorker(20)
            .workerReset(
                runtime -> {
                  throw new IllegalStateException("dirty");
                });
    try (Pumphouse house = mode.openSession(builder)) {
      assertThat(collectWorkerPids(house, 3)).doesNotHaveDuplicates();
    }
  }

  @InEveryClusterMode
  void eachAttemptHasATemporaryDirectoryThatIsDeletedForEveryOutcome(ClusterMode mode) {
    try (Pumphouse house =
        mode.openSession(ClusterMode.builder().maxWorkers(1).maxTasksPerWorker(20))) {
      Task<Path> writer =
          runtime -> Files.createFile(runtime.scratch().resolve("same name")).getParent();
      Path first = house.submit(writer).await();
      Path second = house.submit(writer).await();
      TaskHandle<?> killed =
          house.execute(
              runtime -> {
                runtime.progress(1, writer.run(runtime).toString());
                blockForever();
              });
      Wait.until("the third temporary directory", () -> killed.progress() == 1);
      Path third = Path.of(killed.progressMessage());
      assertThat(third).isNotEmptyDirectory();
      assertThat(List.of(first, second, third)).doesNotHaveDuplicates();
      Wait.until(
          "the first two directories to be deleted",
          () -> Files.notExists(first) && Files.notExists(second));

      killed.kill();

      awaitError(house, killed, TaskState.KILLED);
      assertThat(third).doesNotExist();
    }
  }

  @Test
  void workerThatExitsImmediatelyStillDeliversItsResult() {
    try (Pumphouse house = ClusterMode.builder().maxWorkers(3).embedded()) {
      assertThat(collectWorkerPids(house, 300)).doesNotHaveDuplicates();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 3000})
  void shortTasksDoNotWaitBehindALongOne(int precedingTaskCount, @TempDir Path directory)
      throws IOException {
    try (Pumphouse house =
        ClusterMode.builder().maxWorkers(2).maxTasksPerWorker(100_000).embedded()) {
      submitShortTasks(house, precedingTaskCount);
      TaskHandle<Long> longTask = submitLatchedTask(house, directory);

      List<TaskHandle<Long>> shortTasks = submitShortTasks(house, 20);

      assertThat(shortTasks.stream().map(TaskHandle::await)).hasSize(20);
      assertThat(longTask.isDone()).isFalse();
      Files.createFile(directory.resolve("latch"));
      assertThat(longTask.await()).isPositive();
    }
  }
}
