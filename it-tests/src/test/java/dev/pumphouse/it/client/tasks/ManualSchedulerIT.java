package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.awaitState;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.task.Task;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The manual scheduler. */
class ManualSchedulerIT {
  @Test
  void tasksRunOnlyOnRequestAndOnTheCallingThread() {
    Task<String> describeThread =
        runtime -> ProcessHandle.current().pid() + " " + Thread.currentThread().getName();
    String callingThread = ProcessHandle.current().pid() + " " + Thread.currentThread().getName();
    try (Pumphouse house = ClusterMode.builder().manual()) {
      TaskHandle<String> first = house.submit(describeThread);
      TaskHandle<String> second = house.submit(describeThread).awaitAccepted();
      TaskHandle<String> cancelled = house.submit(describeThread);
      assertThat(house.awaitAll(Duration.ofMillis(100))).isFalse();

      house.runNow(second.id());
      assertThat(second.result()).isEqualTo(callingThread);
      assertThat(first.state()).isEqualTo(TaskState.QUEUED);

      cancelled.cancel();
      assertThat(house.runAll()).isOne();
      assertThat(first.result()).isEqualTo(callingThread);
      assertThat(cancelled.state()).isEqualTo(TaskState.CANCELLED);
      assertThatThrownBy(() -> house.runNow("9-9")).hasMessageContaining("not found");
    }
  }

  @Test
  void handlersValuesListenersScriptsCommandsAndRetriesAreSupported() {
    List<String> events = new ArrayList<>();
    try (Pumphouse house = ClusterMode.builder().manual()) {
      house.publish("rate", 21);
      house.registerHandler("state", String.class, id -> house.find(id).orElseThrow().state());
      house.onProgress((task, percent, message) -> events.add(percent + " " + message));
      house.onLog((task, level, message) -> events.add(level + " " + message));
      house.onCompleted((task, state) -> events.add(state.name()));
      TaskHandle<Object> lambda =
          house.submit(
              runtime -> {
                runtime.progress(50, "half");
                runtime.log("asking");
                return runtime.call("state", runtime.taskId());
              });
      TaskHandle<Object> script =
          house.runScript("return 2 * runtime.getValue(Integer.class, \"rate\");", "double");
      TaskHandle<CommandResult> command = house.runCommand(List.of("true"));
      TaskHandle<Integer> retried =
          house.submit(
              runtime -> 6 / (runtime.attempt() - 1),
              TaskOptions.defaults().retry(Retry.attempts(2)));
      TaskHandle<Integer> failing = house.submit(runtime -> Integer.parseInt("x"));

      assertThat(house.runAll()).isEqualTo(5);

      assertThat(lambda.result()).isEqualTo(TaskState.RUNNING);
      assertThat(script.result()).isEqualTo(42);
      assertThat(command.result().exitCode()).isZero();
      assertThat(retried.result()).isEqualTo(6);
      assertThatThrownBy(failing::await).hasCauseInstanceOf(NumberFormatException.class);
      assertThat(events)
          .containsExactly(
              "50 half",
              "INFO asking",
              "COMPLETED",
              "COMPLETED",
              "COMPLETED",
              "COMPLETED",
              "FAILED");
    }
  }

  @Test
  void waitThatWouldDeadlockThrowsAndRunAllRunsAWholeBatch() {
    try (Pumphouse house = ClusterMode.builder().manual()) {
      TaskHandle<Integer> task = house.submit(runtime -> 1);
      Batch<Integer, Integer> batch = house.map(listIntegers(100), (runtime, n) -> n);

      assertThatThrownBy(task::await).hasMessageContaining("runAll()");
      assertThatThrownBy(task.future()::join).hasMessageContaining("runAll()");
      assertThatThrownBy(house::awaitAll).hasMessageContaining("runAll()");
      assertThatThrownBy(batch.iterator()::hasNext).hasMessageContaining("runAll()");

      assertThat(house.runAll()).isEqualTo(101);
      assertThat(batch.results()).isEqualTo(listIntegers(100));
    }
  }

  @Test
  void pumpThreadServesCallsOfAnotherThreadsTaskWhileWaitingToRunItsOwn() {
    try (Pumphouse house = ClusterMode.builder().manual()) {
      TaskHandle<Object> requestThreadTask =
          house.submit(runtime -> runtime.call("echo", Thread.currentThread().getName()));
      TaskHandle<Integer> pumpThreadTask = house.submit(runtime -> 2);
      new Thread(() -> house.runNow(requestThreadTask.id()), "request").start();
      awaitState(requestThreadTask, TaskState.RUNNING);

      house.runNow(pumpThreadTask.id());

      assertThat(requestThreadTask.result()).isEqualTo("request");
      assertThat(pumpThreadTask.result()).isEqualTo(2);
    }
  }
}
