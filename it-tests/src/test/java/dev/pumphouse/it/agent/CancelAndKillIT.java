package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitError;
import static dev.pumphouse.it.agent.TestTasks.awaitFile;
import static dev.pumphouse.it.agent.TestTasks.awaitPids;
import static dev.pumphouse.it.agent.TestTasks.blockForever;
import static dev.pumphouse.it.agent.TestTasks.getPid;
import static dev.pumphouse.it.agent.TestTasks.recordPid;
import static dev.pumphouse.it.agent.TestTasks.submitLatchedTask;
import static dev.pumphouse.it.agent.TestTasks.submitPidTask;
import static dev.pumphouse.it.agent.TestTasks.submitShortTasks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CancelAndKillIT {
  @InEveryClusterMode
  void cancelPreventsAQueuedTaskAndLetsARunningOneReturn(ClusterMode mode, @TempDir Path directory)
      throws IOException {
    try (Pumphouse house = mode.openSession(ClusterMode.builder().maxWorkers(1))) {
      TaskHandle<String> running =
          house.submit(
              runtime -> {
                recordPid(directory.resolve("running"));
                while (!runtime.isCancelled()) {
                  Thread.sleep(5);
                }
                return "half";
              });
      TaskHandle<?> queued = house.execute(runtime -> recordPid(directory.resolve("queued")));
      awaitPids(directory.resolve("running"), 1);

      queued.cancel();
      awaitError(house, queued, TaskState.CANCELLED);
      running.cancel(Duration.ofMillis(Long.MAX_VALUE));
      awaitError(house, running, TaskState.CANCELLED);

      assertThat(running.result()).isEqualTo("half");
      assertThat(submitPidTask(house).await()).isPositive();
      assertThat(directory.resolve("queued")).doesNotExist();
    }
  }

  @InEveryClusterMode
  void taskThatIgnoresACancelRunsUntilItCompletesOrIsKilled(
      ClusterMode mode, @TempDir Path directory) throws IOException {
    try (Pumphouse house = mode.openSession(ClusterMode.builder().maxWorkers(4))) {
      TaskHandle<Long> completing = submitLatchedTask(house, directory);
      TaskHandle<Long> killed = submitLatchedTask(house, directory);
      TaskHandle<Long> cancelledWithGrace = submitLatchedTask(house, directory);
      awaitPids(directory.resolve("started"), 3);
      TaskHandle<?> timed =
          house.execute(
              runtime -> {
                runtime.progress(1, "begun");
                blockForever();
              },
              TaskOptions.defaults().timeout(Duration.ofSeconds(2)));
      Wait.until("the task with a timeout to start", () -> timed.progress() == 1 || timed.isDone());

      List.of(completing, killed, timed).forEach(TaskHandle::cancel);
      cancelledWithGrace.cancel(Duration.ofMillis(100));
      awaitError(house, cancelledWithGrace, TaskState.CANCELLED);
      assertThat(killed.isDone()).isFalse();
      killed.kill();
      awaitError(house, killed, TaskState.KILLED);
      Files.createFile(directory.resolve("latch"));

      assertThat(completing.await()).isPositive();
      awaitError(house, timed, TaskState.TIMED_OUT);
    }
  }

  /** Starts a child, an orphan, and an orphan that has also left the process group. */
  private static void startSleepProcesses(Path pids) throws Exception {
    long childPid = new ProcessBuilder("sleep", "600").start().pid();
    Files.writeString(pids, getPid() + "\n" + childPid + "\n");
    String script =
        """
        sleep 600 & echo $! >>"$0"
        timeout 600 sh -c 'echo $$ >>"$0"; exec sleep 600' "$0" &
        """;
    new ProcessBuilder("sh", "-c", script, pids.toString()).start().waitFor();
  }

  @InEveryClusterMode
  void descendantsExitWithTheirWorkerAndOtherWorkersContinue(
      ClusterMode mode, @TempDir Path directory) throws IOException {
    try (Pumphouse house = mode.openSession(ClusterMode.builder().maxWorkers(3))) {
      TaskHandle<Long> otherTask = submitLatchedTask(house, directory);
      TaskHandle<?> killed =
          house.execute(
              runtime -> {
                startSleepProcesses(directory.resolve("killed"));
                blockForever();
              });
      TaskHandle<?> halted =
          house.execute(
              runtime -> {
                startSleepProcesses(directory.resolve("halted"));
                awaitFile(directory.resolve("halt"));
                Runtime.getRuntime().halt(9);
              });
      List<Long> pids = new ArrayList<>(awaitPids(directory.resolve("killed"), 4));
      pids.addAll(awaitPids(directory.resolve("halted"), 4));
      assertThat(pids).allMatch(Processes::isRunning);

      killed.kill();
      Files.createFile(directory.resolve("halt"));

      awaitError(house, killed, TaskState.KILLED);
      awaitError(house, halted, TaskState.FAILED);
      Processes.awaitExit(pids);
      Files.createFile(directory.resolve("latch"));
      assertThat(otherTask.await()).isPositive();
    }
  }

  @Test
  void cancelDuringInitNeitherRunsTheTaskNorWaitsForTheInit(@TempDir Path directory)
      throws IOException {
    PumphouseBuilder builder =
        ClusterMode.builder()
            .maxWorkers(1)
            .workerStartTimeout(Duration.ofDays(1))
            .workerInit(
                runtime -> {
                  recordPid(directory.resolve("init"));
                  awaitFile(directory.resolve("latch"));
                });
    try (Pumphouse house = builder.embedded()) {
      TaskHandle<?> task = house.execute(runtime -> recordPid(directory.resolve("body")));
      TaskHandle<Long> next = submitPidTask(house);
      awaitPids(directory.resolve("init"), 1);

      task.cancel();
      awaitError(house, task, TaskState.CANCELLED);
      Files.createFile(directory.resolve("latch"));

      assertThat(next.await()).isPositive();
      assertThat(directory.resolve("body")).doesNotExist();
    }
  }

  @Test
  void killThatRacesWithCompletionNeverAffectsTheWorkersNextTask() {
    Random random = new Random(9);
    try (Pumphouse house =
        ClusterMode.builder().maxWorkers(1).maxTasksPerWorker(100_000).embedded()) {
      for (int round = 0; round < 30; round++) {
        house.awaitAll(submitShortTasks(house, 100));
        List<TaskHandle<Long>> tasks = new ArrayList<>(submitShortTasks(house, 60));
        TaskHandle<Long> killed = tasks.remove(random.nextInt(30));
        LockSupport.parkNanos(random.nextInt(1_500_000));

        killed.kill();

        house.awaitAll();
        assertThat(killed.state()).isIn(TaskState.KILLED, TaskState.COMPLETED);
        assertThat(tasks).extracting(TaskHandle::state).containsOnly(TaskState.COMPLETED);
      }
    }
  }

  @Test
  void timeoutThatRacesWithCompletionNeverAffectsTheWorkersNextTask() {
    TaskOptions shortTimeout = TaskOptions.defaults().timeout(Duration.ofMillis(20));
    try (Pumphouse house =
        ClusterMode.builder().maxWorkers(1).maxTasksPerWorker(100_000).embedded()) {
      List<TaskHandle<?>> timed = new ArrayList<>();
      List<TaskHandle<Long>> others = new ArrayList<>();
      for (int round = 0; round < 20; round++) {
        int millis = 14 + round;
        others.addAll(submitShortTasks(house, 20));
        timed.add(house.execute(runtime -> Thread.sleep(millis), shortTimeout));
      }

      house.awaitAll();

      assertThat(timed)
          .extracting(task -> task.state())
          .isSubsetOf(TaskState.TIMED_OUT, TaskState.COMPLETED);
      assertThat(others).extracting(TaskHandle::state).containsOnly(TaskState.COMPLETED);
    }
  }
}
