package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.awaitState;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.getErrorText;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskFailedException;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.Task;
import dev.pumphouse.task.TaskContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Deadlines, warm workers, waits that kill, and concurrent handlers, with real workers. */
@Execution(ExecutionMode.CONCURRENT)
class ServingIT {
  @TempDir Path directory;

  private static int sleepForever(TaskContext runtime) throws InterruptedException {
    Thread.sleep(Long.MAX_VALUE);
    return 0;
  }

  private List<Long> awaitInitialisedPids(int count) throws IOException {
    Wait.until(count + " inits", () -> listInitialisedPids().size() >= count);
    return listInitialisedPids();
  }

  private List<Long> listInitialisedPids() throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.map(file -> Long.valueOf(file.getFileName().toString())).toList();
    }
  }

  @InEveryClusterMode
  void warmWorkersAreInitialisedBeforeAnyTaskAndAfterACrash(ClusterMode mode) throws IOException {
    Path pidDirectory = directory;
    PumphouseBuilder builder =
        createReusingBuilder(1)
            .minWarmWorkers(2)
            .workerInit(
                runtime ->
                    Files.createFile(pidDirectory.resolve("" + ProcessHandle.current().pid())));
    try (Pumphouse house = mode.openSession(builder)) {
      List<Long> warmPids = awaitInitialisedPids(2);
      assertThat(house.submit(runtime -> ProcessHandle.current().pid()).await()).isIn(warmPids);

      assertThatThrownBy(house.execute(runtime -> Runtime.getRuntime().halt(1))::await)
          .isInstanceOf(TaskFailedException.class);
      assertThat(awaitInitialisedPids(3)).hasSize(3);

      TaskHandle<Integer> hung =
          house.submit(
              ServingIT::sleepForever, TaskOptions.defaults().deadline(Duration.ofMillis(600)));
      TaskHandle<Integer> queued =
          house.submit(
              runtime -> 1,
              TaskOptions.defaults().delay(Duration.ofDays(1)).deadline(Duration.ofMillis(50)));
      house.awaitAll(hung, queued);
      assertThat(List.of(hung.state(), queued.state())).containsOnly(TaskState.TIMED_OUT);
      assertThat(getErrorText(hung)).contains("deadline of 600ms");
      assertThat(getErrorText(queued)).contains("deadline of 50ms passed while it was queued");
    }
  }

  @Test
  void warmInitThatCallsAHandlerFinishesWithTheFirstTask() throws IOException {
    Path pidDirectory = directory;
    PumphouseBuilder builder =
        createReusingBuilder(1)
            .minWarmWorkers(1)
            .workerInit(
                runtime -> {
                  Files.createFile(pidDirectory.resolve("" + ProcessHandle.current().pid()));
                  runtime.workerState().put("greeting", runtime.call("upper", "hello"));
                });
    try (Pumphouse house = builder.embedded()) {
      long warmPid = awaitInitialisedPids(1).get(0);

      assertThat(
              house
                  .submit(
                      runtime ->
                          runtime.workerState().get("greeting")
                              + " "
                              + ProcessHandle.current().pid())
                  .await())
          .isEqualTo("HELLO " + warmPid);
    }
  }

  @Test
  void abortedWaitKillsItsTaskAndLeavesNoUnreadOutcome() throws TimeoutException {
    try (Pumphouse house = createReusingBuilder(2).embedded()) {
      assertThat(house.submit(runtime -> 1).awaitOrKill(Wait.TIMEOUT)).isOne();
      TaskHandle<Integer> timedOut = house.submit(ServingIT::sleepForever);
      TaskHandle<Integer> interrupted = house.submit(ServingIT::sleepForever);
      awaitState(timedOut, TaskState.RUNNING);

      assertThatThrownBy(() -> timedOut.awaitOrKill(Duration.ofMillis(1)))
          .isInstanceOf(TimeoutException.class);
      Thread.currentThread().interrupt();
      assertThatThrownBy(interrupted::awaitOrKill).hasMessageContaining("interrupted");
      assertThat(Thread.interrupted()).isTrue();

      house.awaitAll();
      assertThat(List.of(timedOut.state(), interrupted.state())).containsOnly(TaskState.KILLED);
      assertThat(house.stats().unread()).isZero();
    }
  }

  @Test
  void handlerOnAnExecutorRunsConcurrentlyWithoutPumping() {
    ExecutorService executor = Executors.newFixedThreadPool(2);
    CyclicBarrier barrier = new CyclicBarrier(2);
    try (Pumphouse house = createReusingBuilder(2).embedded()) {
      house.registerHandler("meet", () -> barrier.await(), executor);
      Task<Object> meet = runtime -> runtime.call("meet");
      List<TaskHandle<Object>> tasks = List.of(house.submit(meet), house.submit(meet));
      tasks.forEach(task -> awaitState(task, TaskState.COMPLETED));
      assertThat(tasks).map(TaskHandle::result).containsExactlyInAnyOrder(0, 1);

      executor.shutdown();
      assertThatThrownBy(house.submit(meet)::await)
          .hasMessageContaining("executor rejected the call");
    } finally {
      executor.shutdownNow();
    }
  }

  @Test
  void manualSessionSkipsADelayAndEnforcesADeadline() {
    try (Pumphouse house = ClusterMode.builder().minWarmWorkers(1).manual()) {
      TaskHandle<Integer> delayed =
          house.submit(runtime -> 1, TaskOptions.defaults().delay(Duration.ofDays(1)));
      TaskHandle<Integer> overdue =
          house.submit(runtime -> 2, TaskOptions.defaults().deadline(Duration.ofMillis(1)));
      awaitState(overdue, TaskState.TIMED_OUT);

      assertThat(house.runAll()).isOne();
      assertThat(delayed.result()).isOne();
    }
  }
}
