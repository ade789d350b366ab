package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitError;
import static dev.pumphouse.it.agent.TestTasks.blockForever;
import static dev.pumphouse.it.agent.TestTasks.getPid;
import static dev.pumphouse.it.agent.TestTasks.submitPidTask;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.OperatingSystemMXBean;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.TaskContext;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkerLimitsIT {
  @InEveryClusterMode
  void sessionConfiguresWorkerOptionsHeapAndEnvironment(ClusterMode mode) {
    PumphouseBuilder builder =
        ClusterMode.builder()
            .workerJvmOptions("-Dmode=very strict")
            .workerHeapMebibytes(48)
            .workerEnvironment("REGION", "north $east")
            .workerEnvironment("app.mode", "dry");
    try (Pumphouse house = mode.openSession(builder)) {
      TaskHandle<List<String>> settings =
          house.submit(
              runtime ->
                  List.of(
                      System.getProperty("mode"),
                      System.getenv("REGION"),
                      System.getenv("app.mode")));
      TaskHandle<Long> heap = house.submit(runtime -> Runtime.getRuntime().maxMemory() >> 20);

      assertThat(settings.await()).containsExactly("very strict", "north $east", "dry");
      assertThat(heap.await()).isBetween(40L, 48L);
      assertThat(house.runCommand("printenv", "REGION").await().stdout())
          .isEqualTo("north $east\n");
    }
  }

  @Test
  void workersShareTheHostsCoresAndMemory() {
    int slotCount = Math.max(8, Runtime.getRuntime().availableProcessors());
    long hostBytes =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    try (Pumphouse house = ClusterMode.builder().maxWorkers(slotCount).embedded()) {
      TaskHandle<Integer> cores =
          house.submit(runtime -> Runtime.getRuntime().availableProcessors());
      TaskHandle<Long> heap = house.submit(runtime -> Runtime.getRuntime().maxMemory());

      assertThat(cores.await()).isEqualTo(1);
      assertThat(heap.await() * slotCount).isBetween(hostBytes / 2, hostBytes * 2 / 3);
    }
  }

  @Test
  void workerOverItsMemoryLimitIsReplacedBetweenTasks() {
    try (Pumphouse house =
        createReusingBuilder(1)
            .workerHeapMebibytes(400)
            .maxWorkerResidentMebibytes(150)
            .embedded()) {
      TaskHandle<Long> small = submitPidTask(house);
      TaskHandle<Long> grown =
          house.submit(
              runtime -> {
                byte[] retainedBytes = new byte[160 << 20];
                Arrays.fill(retainedBytes, (byte) 1);
                runtime.workerState().put("retained", retainedBytes);
                return getPid();
              });
      TaskHandle<Long> next = submitPidTask(house);

      assertThat(grown.await()).isEqualTo(small.await()).isNotEqualTo(next.await());
    }
  }

  @Test
  void workerOverItsAgeLimitFinishesItsTaskAndIsReplaced() {
    try (Pumphouse house =
        createReusingBuilder(1).maxWorkerAge(Duration.ofMillis(200)).embedded()) {
      TaskHandle<Long> longRunning =
          house.submit(
              runtime -> {
                Thread.sleep(300);
                return getPid();
              });
      TaskHandle<Long> next = submitPidTask(house);

      assertThat(longRunning.await()).isNotEqualTo(next.await());
    }
  }

  @Test
  void idleWorkerExitsAndRunsItsShutdownHooks(@TempDir Path directory) throws IOException {
    Path marker = Files.createFile(directory.resolve("deleted on exit"));
    try (Pumphouse house =
        createReusingBuilder(1).maxWorkerIdle(Duration.ofMillis(100)).embedded()) {
      TaskHandle<Long> worker =
          house.submit(
              runtime -> {
                marker.toFile().deleteOnExit();
                return getPid();
              });

      Wait.until("the idle worker to exit", () -> !Processes.isRunning(worker.await()));

      assertThat(marker).doesNotExist();
      assertThat(submitPidTask(house).await()).isNotEqualTo(worker.await());
    }
  }

  private static void reportProgressThenBlock(TaskContext runtime) throws InterruptedException {
    for (int percent = 1; percent <= 100; percent++) {
      runtime.progress(percent, "working");
      Thread.sleep(25);
    }
    blockForever();
  }

  @Test
  void taskThatStopsReportingProgressTimesOutWithAStackTrace() {
    try (Pumphouse house = ClusterMode.builder().stallTimeout(Duration.ofSeconds(2)).embedded()) {
      TaskHandle<?> task = house.execute(WorkerLimitsIT::reportProgressThenBlock);

      TaskError error = awaitError(house, task, TaskState.TIMED_OUT);

      assertThat(task.progress()).isEqualTo(100);
      assertThat(error.toString())
          .contains("no progress for 2s", "stuck in", "TestTasks.blockForever");
      assertThat(error.stack()).contains("reportProgressThenBlock");
    }
  }

  private static void spinForever() {
    while (getPid() > 0) {
      Thread.onSpinWait();
    }
  }

  @InEveryClusterMode
  void spinningTaskTimesOutWithAStackTrace(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      house.execute(runtime -> runtime.log("loads this class before the clock starts"));
      TaskHandle<?> task =
          house.execute(
              runtime -> spinForever(), TaskOptions.defaults().timeout(Duration.ofMillis(700)));

      assertThat(awaitError(house, task, TaskState.TIMED_OUT).stack())
          .contains("WorkerLimitsIT.spinForever");
    }
  }
}
