package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitError;
import static dev.pumphouse.it.agent.TestTasks.awaitFile;
import static dev.pumphouse.it.agent.TestTasks.blockForever;
import static dev.pumphouse.it.agent.TestTasks.readPids;
import static dev.pumphouse.it.agent.TestTasks.recordPid;
import static dev.pumphouse.it.agent.TestTasks.submitPidTask;
import static dev.pumphouse.it.agent.TestTasks.submitShortTasks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.InitPolicy;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.TaskContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Workers that fail to start, and init hooks that fail. */
class WorkerStartIT {
  /**
   * Each worker appends its process id to {@code pidFile}, and the first {@code failureCount} fail.
   */
  private static PumphouseBuilder createBuilderWithFailingInit(int failureCount, Path pidFile) {
    return ClusterMode.builder()
        .maxWorkers(1)
        .workerInit(
            runtime -> {
              recordPid(pidFile);
              if (readPids(pidFile).size() <= failureCount) {
                throw new IllegalStateException("no licence");
              }
            });
  }

  @InEveryClusterMode
  void failedInitFailsAllWaitingTasksAndStartsNoMoreWorkers(
      ClusterMode mode, @TempDir Path directory) throws IOException {
    PumphouseBuilder builder =
        ClusterMode.builder()
            .maxWorkers(1)
            .workerInit(
                runtime -> {
                  recordPid(directory.resolve("inits"));
                  awaitFile(directory.resolve("latch"));
                  throw new IllegalStateException("no licence");
                });
    try (Pumphouse house = mode.openSession(builder)) {
      List<TaskHandle<Long>> tasks = submitShortTasks(house, 50);
      tasks.forEach(TaskHandle::awaitAccepted);
      Files.createFile(directory.resolve("latch"));

      for (TaskHandle<Long> task : tasks) {
        TaskError error = awaitError(house, task, TaskState.FAILED);
        assertThat(error.kind()).isEqualTo(TaskError.Kind.WORKER_START);
        assertThat(error.toString()).contains("IllegalStateException", "init", "no licence");
      }
      int agentCount = mode == ClusterMode.NETWORK ? 2 : 1;
      assertThat(readPids(directory.resolve("inits"))).hasSize(agentCount);
    }
  }

  @InEveryClusterMode
  void retryPolicyStartsNewWorkersWithoutUsingAnAttempt(ClusterMode mode, @TempDir Path directory)
      throws IOException {
    Path pidFile = directory.resolve("inits");
    try (Pumphouse house =
        mode.openSession(
            createBuilderWithFailingInit(2, pidFile).initFailurePolicy(InitPolicy.RETRY))) {
      assertThat(house.submit(TaskContext::attempt).await()).isEqualTo(1);
      assertThat(readPids(pidFile)).hasSize(3).doesNotHaveDuplicates();
    }
  }

  @Test
  void retryPolicyFailsTheTaskAfterFiveWorkerStarts(@TempDir Path directory) throws IOException {
    Path pidFile = directory.resolve("inits");
    try (Pumphouse house =
        createBuilderWithFailingInit(99, pidFile).initFailurePolicy(InitPolicy.RETRY).embedded()) {
      assertThat(awaitError(house, submitPidTask(house), TaskState.FAILED).message())
          .contains("no licence");
      assertThat(readPids(pidFile)).hasSize(5);
    }
  }

  @InEveryClusterMode
  void continuePolicyLogsTheFailureAndRunsTheTask(ClusterMode mode, @TempDir Path directory) {
    Map.of(
            "no licence", createBuilderWithFailingInit(1, directory.resolve("inits")),
            "does not compile: line 1", ClusterMode.builder().workerInitScript("nonsense();"))
        .forEach(
            (cause, builder) -> {
              try (Pumphouse house =
                  mode.openSession(builder.initFailurePolicy(InitPolicy.CONTINUE))) {
                LogCollector log = new LogCollector(house);
                TaskHandle<Long> task = submitPidTask(house);

                assertThat(log.awaitLines(task)).singleElement().asString().contains("WARN", cause);
                assertThat(task.await()).isPositive();
              }
            });
  }

  private static String awaitWorkerStartError(PumphouseBuilder builder) {
    try (Pumphouse house = builder.maxWorkers(1).embedded()) {
      TaskError error = awaitError(house, submitPidTask(house), TaskState.FAILED);
      assertThat(error.kind()).isEqualTo(TaskError.Kind.WORKER_START);
      return error.toString();
    }
  }

  @Test
  void initThatHangsFailsTheTaskAtTheStartTimeout() {
    PumphouseBuilder builder =
        ClusterMode.builder()
            .workerInit(runtime -> blockForever())
            .workerStartTimeout(Duration.ofMillis(300));

    assertThat(awaitWorkerStartError(builder)).contains("took longer than", "workerStartTimeout");
  }

  @Test
  void initScriptThatDoesNotCompileFailsTheTaskWithItsPosition() {
    assertThat(awaitWorkerStartError(ClusterMode.builder().workerInitScript("\nint x = ;")))
        .contains("init", "line 2, column 9");
  }

  @Test
  void invalidJvmOptionFailsTheTaskWithTheJvmsMessage() {
    assertThat(awaitWorkerStartError(ClusterMode.builder().workerJvmOptions("-XX:+NoSuchThing")))
        .contains("Unrecognized VM option 'NoSuchThing'");
  }

  private static boolean isLoadedFromCdsArchive(Pumphouse house, Path directory)
      throws IOException {
    Path classLoadLog = directory.resolve(submitPidTask(house).await() + ".log");
    return Files.readString(classLoadLog)
        .contains("runtime.WorkerMain source: shared objects file");
  }

  @Test
  void workersUseTheCdsArchiveOnceItExists(@TempDir Path directory) {
    String logClasses = "-Xlog:class+load:file=" + directory.resolve("%p.log");
    try (Pumphouse house =
        ClusterMode.builder().maxWorkers(1).workerJvmOptions(logClasses).embedded()) {
      Wait.until(
          "a worker that uses the CDS archive", () -> isLoadedFromCdsArchive(house, directory));
    }

    for (String option :
        List.of(
            "-Dplain=true",
            "-Xmx40g",
            "-XX:+UseParallelGC",
            "--add-opens=java.base/java.io=ALL-UNNAMED")) {
      try (Pumphouse house =
          ClusterMode.builder().maxWorkers(1).workerJvmOptions(option).embedded()) {
        LogCollector log = new LogCollector(house);
        TaskHandle<Long> task = submitPidTask(house);

        assertThat(log.awaitLines(task)).as("the log with %s", option).isEmpty();
        assertThat(task.await()).isPositive();
      }
    }
  }
}
