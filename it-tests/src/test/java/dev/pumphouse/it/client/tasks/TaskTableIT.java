package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.awaitState;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static dev.pumphouse.it.support.Sessions.submitIntegerTasks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.Stats;
import dev.pumphouse.client.TaskFailedException;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.FileLatch;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The client's task table: order, lookups, polling, retention, statistics and closing. */
class TaskTableIT {
  @TempDir Path directory;

  @InEveryClusterMode
  void scriptsRunAtMostMaxWorkersAtATimeAndStartInOrder(ClusterMode mode) throws IOException {
    List<Integer> entered = new ArrayList<>();
    List<Integer> active = new ArrayList<>();
    List<Integer> concurrencySamples = new ArrayList<>();
    try (Pumphouse house = mode.openSession(createReusingBuilder(8))) {
      house.registerHandler(
          "enter",
          Integer.class,
          n -> entered.add(n) && active.add(n) && concurrencySamples.add(active.size()));
      house.registerHandler("leave", Integer.class, n -> active.remove(n));
      String script =
          """
          import java.nio.file.*;
          runtime.call("enter", %1$d);
          while (!Files.exists(Path.of("%2$s/%1$d"))) Thread.sleep(10);
          runtime.call("leave", %1$d);
          return %1$d;
          """;
      List<TaskHandle<Object>> tasks =
          listIntegers(30).stream()
              .map(n -> house.runScript(script.formatted(n, directory), "script " + n))
              .toList();

      Wait.until("eight scripts to start", () -> house.pump() == 0 && entered.size() >= 8);
      assertThat(entered).containsExactlyInAnyOrderElementsOf(listIntegers(8));
      assertThat(tasks.subList(8, 30)).allMatch(task -> task.state() == TaskState.QUEUED);

      FileLatch.create(directory, "3").open();
      Wait.until("the ninth script to start", () -> house.pump() == 0 && entered.size() > 8);
      assertThat(entered.subList(8, entered.size())).containsExactly(8);

      for (int n : listIntegers(30)) {
        FileLatch.create(directory, "" + n).open();
      }
      house.awaitAll(tasks);
      assertThat(tasks.stream().map(TaskHandle::result).toList()).isEqualTo(listIntegers(30));
      assertThat(Collections.max(concurrencySamples)).isEqualTo(8);
    }
  }

  @InEveryClusterMode
  void handleTracksItsTaskAndIsFoundByIdUntilItIsForgotten(ClusterMode mode) throws IOException {
    FileLatch latch = FileLatch.create(directory, "latch");
    try (Pumphouse house = mode.openSession()) {
      TaskHandle<String> task =
          house.submit(
              runtime -> {
                runtime.progress(40, "page 2 of 5");
                return latch.awaitAndReturn(runtime.taskId());
              });

      Wait.until("a progress report", () -> task.progress() == 40);
      assertThat(task.progressMessage()).isEqualTo("page 2 of 5");
      assertThat(task.state()).isEqualTo(TaskState.RUNNING);
      assertThat(task.error()).isEmpty();
      assertThat(house.find(task.id())).containsSame(task);
      assertThatThrownBy(task::result).hasMessageContaining("still RUNNING");
      assertThatThrownBy(task::forget)
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining("still RUNNING");

      latch.open();
      awaitState(task, TaskState.COMPLETED);
      task.forget();

      assertThat(house.find(task.id())).isEmpty();
      assertThat(house.find("no id")).isEmpty();
      assertThat(house.pollCompleted()).isEmpty();
      assertThat(task.result()).isEqualTo(task.id());
    }
  }

  @InEveryClusterMode
  void pollReturnsEachTaskOnceUnlessItWasAlreadyRead(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createReusingBuilder(2))) {
      List<TaskHandle<Integer>> tasks = submitIntegerTasks(house, 10);
      tasks.get(0).await();
      tasks.get(1).future().join();
      house.awaitAll();
      tasks.get(2).result();

      assertThat(house.pollCompleted()).containsExactlyInAnyOrderElementsOf(tasks.subList(3, 10));
      assertThat(house.pollCompleted()).isEmpty();
    }
  }

  @InEveryClusterMode
  void lifetimeCountersAreKeptWhileSnapshotCountsDecrease(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createReusingBuilder(1).keepCompletedTasks(3))) {
      List<TaskHandle<Integer>> tasks = submitIntegerTasks(house, 5);
      TaskHandle<Integer> failing = house.submit(runtime -> Integer.parseInt("x"));
      house.awaitAll();
      assertThat(house.stats())
          .extracting(Stats::finishedEver, Stats::total, Stats::completed, Stats::failed)
          .containsExactly(6L, 6L, 5L, 1L);

      failing.forget();
      tasks.forEach(TaskHandle::result);

      assertThat(house.stats())
          .extracting(
              Stats::finishedEver, Stats::failedEver, Stats::total, Stats::completed, Stats::failed)
          .containsExactly(6L, 1L, 3L, 3L, 0L);
      assertThat(house.tasks()).containsExactlyElementsOf(tasks.subList(2, 5));
      assertThat(house.stats().toJson())
          .startsWith("{\"finishedEver\":6,\"total\":3,")
          .contains("\"completedEver\":5", "\"queued\":0");
    }
  }

  @InEveryClusterMode
  void purgeRemovesOnlyTasksThatWereRead(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createReusingBuilder(2))) {
      submitIntegerTasks(house, 1000);
      TaskHandle<String> discarded =
          house.submit(runtime -> "discarded", TaskOptions.defaults().discardResult());
      house.awaitAll();
      assertThat(house.stats().unread()).isEqualTo(1000);

      List<TaskHandle<?>> ended = house.pollCompleted();

      assertThat(ended.stream().map(task -> (Integer) task.result()).sorted().toList())
          .isEqualTo(listIntegers(1000));
      assertThat(house.tasks()).containsExactlyInAnyOrderElementsOf(ended.subList(800, 1000));
      assertThat(discarded.await()).isNull();
    }
  }

  @InEveryClusterMode
  void boundedCompletionQueueDropsTheOldestIdsButNotTheirTasks(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createReusingBuilder(1).completionCapacity(5000))) {
      List<TaskHandle<Integer>> tasks = submitIntegerTasks(house, 5020);
      house.awaitAll();

      assertThat(house.stats().completedDropped()).isEqualTo(20);
      assertThat(house.pollCompleted()).isEqualTo(tasks.subList(20, 5020));
      assertThat(house.find(tasks.get(7).id()).orElseThrow().result()).isEqualTo(7);
    }
  }

  @InEveryClusterMode
  void futuresWithoutPollingLeaveNoRetainedTasks(ClusterMode mode) {
    FileLatch unopenedLatch = FileLatch.create(directory, "never");
    try (Pumphouse house =
        mode.openSession(createReusingBuilder(2).maxPendingTasks(100).keepCompletedTasks(0))) {
      assertThat(house.submit(runtime -> unopenedLatch.awaitAndReturn(0)).future().cancel(true))
          .isTrue();
      List<CompletableFuture<Integer>> futures =
          listIntegers(2000).stream().map(n -> house.submit(runtime -> n).future()).toList();

      Wait.until("an empty task table", () -> house.stats().total() == 0);
      assertThat(futures.stream().map(CompletableFuture::join).toList())
          .isEqualTo(listIntegers(2000));
      assertThat(house.pollCompleted()).isEmpty();
      assertThat(house.stats().completedDropped()).isZero();
    }
  }

  @Test
  void submitReportsTheLimitThatUnreadResultsHaveReached() {
    try (Pumphouse house = createReusingBuilder(1).maxPendingTasks(10).embedded()) {
      submitIntegerTasks(house, 10);

      assertThatThrownBy(() -> house.submit(runtime -> 0))
          .isInstanceOf(PumphouseException.class)
          .hasMessageContainingAll("10 results are unread", "maxPendingTasks(10)");
      assertThat(house.pollCompleted()).hasSize(10);
      assertThat(house.submit(runtime -> 11).await()).isEqualTo(11);
    }
  }

  @InEveryClusterMode
  void defaultTimeoutCountsFromTheStartAndATaskTimeoutOverridesIt(ClusterMode mode)
      throws IOException {
    FileLatch latch = FileLatch.create(directory, "latch");
    try (Pumphouse house =
        mode.openSession(createReusingBuilder(2).defaultTimeout(Duration.ofSeconds(1)))) {
      TaskHandle<String> longTimeout =
          house.submit(
              runtime -> latch.awaitAndReturn("done"),
              TaskOptions.defaults().timeout(Duration.ofHours(1)));
      awaitState(longTimeout, TaskState.RUNNING);
      TaskHandle<Void> spinning =
          house.execute(
              runtime -> {
                while (true) {
                  Thread.onSpinWait();
                }
              });
      TaskHandle<CommandResult> queuedCommand = house.runCommand("true");

      house.awaitAll(spinning, queuedCommand);
      latch.open();

      assertThat(spinning.state()).isEqualTo(TaskState.TIMED_OUT);
      assertThat(queuedCommand.state()).isEqualTo(TaskState.COMPLETED);
      assertThat(longTimeout.await()).isEqualTo("done");
    }
  }

  @InEveryClusterMode
  void closeStopsTheTasksAndLeavesNoProcess(ClusterMode mode) {
    FileLatch unopenedLatch = FileLatch.create(directory, "never");
    Pumphouse house = mode.openSession(createReusingBuilder(1));
    long workerPid = house.submit(runtime -> ProcessHandle.current().pid()).await();
    TaskHandle<Integer> running = house.submit(runtime -> unopenedLatch.awaitAndReturn(1));
    TaskHandle<Integer> queued = house.submit(runtime -> unopenedLatch.awaitAndReturn(2));
    CompletableFuture<Integer> future = running.future();
    awaitState(running, TaskState.RUNNING);

    house.close();

    assertThat(Processes.isRunning(workerPid)).isFalse();
    assertThat(running.state()).isEqualTo(TaskState.KILLED);
    assertThat(queued.state()).isIn(TaskState.CANCELLED, TaskState.KILLED);
    assertThatThrownBy(future::join).hasCauseInstanceOf(TaskFailedException.class);
    assertThatThrownBy(() -> house.submit(runtime -> 3)).hasMessage("the session is closed");
    house.close();
  }

  @InEveryClusterMode
  void closeWithATimeoutWaitsForTheTasks(ClusterMode mode) {
    Pumphouse house = mode.openSession(createReusingBuilder(1));
    TaskHandle<Object> caller = house.submit(runtime -> runtime.call("add", 1, 2));

    assertThat(house.close(Wait.TIMEOUT)).isTrue();

    assertThat(caller.await()).isEqualTo(3);
  }

  @InEveryClusterMode
  void maxWorkersChangesWhileTasksRun(ClusterMode mode) throws IOException {
    FileLatch first = FileLatch.create(directory, "first");
    FileLatch second = FileLatch.create(directory, "second");
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      List<TaskHandle<Integer>> initialTasks =
          listIntegers(4).stream()
              .map(n -> house.submit(runtime -> first.awaitAndReturn(n)))
              .toList();
      awaitState(initialTasks.get(0), TaskState.RUNNING);
      assertThat(house.stats().running()).isOne();

      house.setMaxWorkers(3);
      Wait.until("three running tasks", () -> house.stats().running() == 3);
      assertThat(initialTasks.get(3).state()).isEqualTo(TaskState.QUEUED);

      house.setMaxWorkers(1);
      first.open();
      house.awaitAll();
      List<Integer> concurrencySamples = new ArrayList<>();
      house.registerHandler("count", () -> concurrencySamples.add((int) house.stats().running()));
      listIntegers(3)
          .forEach(n -> house.submit(runtime -> second.awaitAndReturn(runtime.call("count"))));
      Wait.until("the first call", () -> house.pump() == 0 && !concurrencySamples.isEmpty());
      second.open();
      house.awaitAll();
      assertThat(concurrencySamples).containsExactly(1, 1, 1);
    }
  }

  @InEveryClusterMode
  void byDefaultASessionUsesEverySlot(ClusterMode mode) {
    int slotCount = mode == ClusterMode.EMBEDDED ? Runtime.getRuntime().availableProcessors() : 10;
    try (Pumphouse house = mode.openSession()) {
      listIntegers(slotCount + 1).forEach(n -> house.runCommand("sleep", "600"));

      Wait.until("a running task in every slot", () -> house.stats().running() == slotCount);
      assertThat(house.stats())
          .extracting(Stats::slots, Stats::queued)
          .containsExactly(slotCount, 1L);
    }
  }

  @Test
  void addedSlotsShareTheHostsMemoryWithTheFirst() {
    try (Pumphouse house = ClusterMode.builder().maxWorkers(1).embedded()) {
      awaitState(house.runCommand("sleep", "600"), TaskState.RUNNING);
      house.setMaxWorkers(4);

      List<String> options =
          house
              .submit(
                  runtime -> List.copyOf(ManagementFactory.getRuntimeMXBean().getInputArguments()))
              .await();

      assertThat(options).contains("-XX:MaxRAMPercentage=15.0");
    }
  }
}
