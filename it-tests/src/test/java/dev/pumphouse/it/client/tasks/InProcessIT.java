package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.awaitState;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.TaskContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Sessions whose tasks run on threads of the test's own JVM. */
@Execution(ExecutionMode.CONCURRENT)
class InProcessIT {
  private static final CountDownLatch INTERRUPTED = new CountDownLatch(1);
  private static final CountDownLatch STATE_CLOSED = new CountDownLatch(1);

  /** The steps that the tasks and the worker state have reached. */
  private static final Set<String> EVENTS = ConcurrentHashMap.newKeySet();

  private static void recordEventOnClose(TaskContext runtime, String event) {
    runtime.workerState().put("resource", (AutoCloseable) () -> EVENTS.add(event));
  }

  private static void awaitEvent(String event) {
    Wait.until("the event \"" + event + "\"", () -> EVENTS.contains(event));
  }

  @Test
  void taskThatIsKilledDuringTheInitNeverRuns() {
    try (Pumphouse house =
        ClusterMode.builder()
            .workerInit(
                runtime -> {
                  recordEventOnClose(runtime, "closed after the init");
                  EVENTS.add("in the init");
                  while (!Thread.interrupted()) {
                    LockSupport.park();
                  }
                })
            .inProcess()) {
      TaskHandle<Boolean> task = house.submit(runtime -> EVENTS.add("ran"));
      awaitEvent("in the init");

      task.kill();

      awaitEvent("closed after the init");
      assertThat(EVENTS).doesNotContain("ran");
    }
  }

  @Test
  void killEndsAHandlerCallThatHasNoReply() {
    try (Pumphouse house = ClusterMode.builder().inProcess()) {
      house.registerHandler("unanswered", () -> 1, call -> EVENTS.add("in the call"));
      TaskHandle<Void> task =
          house.execute(
              runtime -> {
                recordEventOnClose(runtime, "closed after the call");
                runtime.call("unanswered");
              });
      awaitEvent("in the call");

      task.kill();

      awaitEvent("closed after the call");
    }
  }

  @Test
  void namedBatchResumesWithoutADataDirectory() {
    BatchOptions options = BatchOptions.defaults().name("rows").key(row -> row);
    try (Pumphouse house = ClusterMode.builder().session("job").inProcess()) {
      List<Integer> results = new ArrayList<>();
      for (List<Integer> rows : List.of(List.of(1, 2), List.of(3, 2))) {
        house
            .map(rows, (runtime, row) -> row, options)
            .forEach(outcome -> results.add(outcome.result()));
      }

      assertThat(results).containsExactlyInAnyOrder(1, 2, 3);
    }
  }

  @Test
  void tasksRunInThisJvmWithoutBeingAskedTo() {
    try (Pumphouse house =
        ClusterMode.builder()
            .maxTasksPerWorker(100)
            .workerInit(
                runtime ->
                    runtime.workerState().put("resource", (AutoCloseable) STATE_CLOSED::countDown))
            .inProcess()) {
      house.publish("rate", 21);

      assertThat(house.submit(runtime -> ProcessHandle.current().pid()).await())
          .isEqualTo(ProcessHandle.current().pid());
      assertThat(
              house
                  .submit(runtime -> runtime.call("add", runtime.getValue("rate"), 21))
                  .future()
                  .join())
          .isEqualTo(42);
      assertThat(house.map(listIntegers(100), (runtime, n) -> n).results())
          .isEqualTo(listIntegers(100));
      assertThat(house.runCommand("true").await().exitCode()).isZero();
      TaskOptions delayedWithRetry =
          TaskOptions.defaults().delay(Duration.ofMillis(1)).retry(Retry.attempts(2));
      assertThat(house.submit(runtime -> 6 / (runtime.attempt() - 1), delayedWithRetry).await())
          .isEqualTo(6);
      assertThatThrownBy(house.submit(runtime -> Integer.parseInt("x"))::await)
          .hasCauseInstanceOf(NumberFormatException.class);
    }
    assertThat(STATE_CLOSED.getCount()).isZero();
  }

  @Test
  void timeoutInterruptsATaskAndFreesItsSlot() throws InterruptedException {
    try (Pumphouse house = ClusterMode.builder().inProcess()) {
      TaskHandle<Void> hung =
          house.execute(
              runtime -> {
                try {
                  Thread.sleep(Long.MAX_VALUE);
                } finally {
                  INTERRUPTED.countDown();
                }
              },
              TaskOptions.defaults().timeout(Duration.ofMillis(200)));

      assertThat(house.submit(runtime -> 1).await()).isOne();
      awaitState(hung, TaskState.TIMED_OUT);
      assertThat(INTERRUPTED.await(Wait.TIMEOUT.toSeconds(), TimeUnit.SECONDS)).isTrue();
    }
  }
}
