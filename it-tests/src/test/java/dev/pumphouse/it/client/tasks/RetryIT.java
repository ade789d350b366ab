package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.getErrorText;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.ExecutionLog;
import dev.pumphouse.it.support.FileLatch;
import dev.pumphouse.it.support.InEveryClusterMode;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.io.TempDir;

/** Retry policies and idempotency keys. */
class RetryIT {
  private final Retry threeAttempts = Retry.attempts(3).backoff(Duration.ZERO, Duration.ZERO);

  @TempDir Path directory;

  @InEveryClusterMode
  void exceptionCrashAndTimeoutAreRetriedAndTheTaskSeesItsAttemptNumber(ClusterMode mode) {
    FileLatch unopenedLatch = FileLatch.create(directory, "never");
    try (Pumphouse house =
        mode.openSession(
            ClusterMode.builder().retry(Retry.attempts(9).backoff(Duration.ZERO, Duration.ZERO)))) {
      TaskHandle<Integer> task =
          house.submit(
              runtime -> {
                switch (runtime.attempt()) {
                  case 1 -> throw new IOException("not yet");
                  case 2 -> Runtime.getRuntime().halt(3);
                  case 3 -> unopenedLatch.awaitAndReturn(0);
                  default -> {}
                }
                return runtime.attempt();
              },
              TaskOptions.defaults().timeout(Duration.ofSeconds(1)));

      assertThat(task.await()).isGreaterThanOrEqualTo(4);
      assertThat(house.stats().finishedEver()).isOne();
    }
  }

  @InEveryClusterMode
  void retriesAreLimitedByAttemptCountAndFailureKind(ClusterMode mode) throws IOException {
    ExecutionLog executions = ExecutionLog.create(directory, "runs");
    try (Pumphouse house =
        mode.openSession(createReusingBuilder(1).harmlessExceptions(IOException.class))) {
      TaskOptions options = TaskOptions.defaults();
      house.awaitAll(submitFailingTask(house, executions, "default", options));
      house.awaitAll(
          submitFailingTask(
              house,
              executions,
              "crashes only",
              options.retry(threeAttempts.on(TaskError.Kind.CRASH))));
      long start = System.nanoTime();
      TaskHandle<?> retried =
          submitFailingTask(
              house,
              executions,
              "thrice",
              options.retry(threeAttempts.backoff(Duration.ofMillis(100), Duration.ofSeconds(1))));
      house.awaitAll(retried);

      assertThat(executions.readLines())
          .containsExactly("default 1", "crashes only 1", "thrice 1", "thrice 2", "thrice 3");
      assertThat(getErrorText(retried)).isEqualTo("java.io.IOException: thrice 3");
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(295));
    }
  }

  private static TaskHandle<?> submitFailingTask(
      Pumphouse house, ExecutionLog executions, String name, TaskOptions options) {
    return house.execute(
        runtime -> {
          throw new IOException(executions.append(name + " " + runtime.attempt()));
        },
        options);
  }

  @InEveryClusterMode
  void repeatedKeyReturnsTheSameTaskUntilItIsForgotten(ClusterMode mode) throws IOException {
    ExecutionLog executions = ExecutionLog.create(directory, "runs");
    String large = "x".repeat(5000);
    TaskOptions key = TaskOptions.defaults().idempotencyKey("order 17");
    try (Pumphouse house = mode.openSession(createReusingBuilder(1).keepCompletedTasks(0))) {
      TaskHandle<String> first = house.submit(runtime -> executions.append("first") + large, key);
      assertThat(house.submit(runtime -> executions.append("while it is live"), key))
          .isSameAs(first);
      first.await();

      TaskHandle<String> afterPurge =
          house.submit(runtime -> executions.append("after the purge"), key);
      assertThat(afterPurge.await()).isEqualTo("first" + large);
      assertThat(afterPurge.id()).isEqualTo(first.id());
      assertThat(house.stats().finishedEver()).isOne();

      afterPurge.forget();
      house.submit(runtime -> executions.append("after forget"), key).await();
      assertThat(executions.readLines()).containsExactly("first", "after forget");
    }
  }
}
