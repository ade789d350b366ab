package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskExecutor;
import dev.pumphouse.client.TaskExecutor.SerializableCallable;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.FileLatch;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Wait;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.io.TempDir;

/** The session as an {@link ExecutorService}. */
class ExecutorIT {
  @TempDir Path directory;

  @InEveryClusterMode
  void lambdasRunInWorkersAndNonSerializableTasksAreRejectedWithAHint(ClusterMode mode)
      throws Exception {
    Path touched = directory.resolve("touched");
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      var executor = house.executor();
      ExecutorService plain = executor;

      Future<Long> pid = executor.submit(() -> ProcessHandle.current().pid());
      assertThat(pid.get()).isNotEqualTo(ProcessHandle.current().pid());
      assertThat(executor.submit(() -> System.out.println("no result")).get()).isNull();
      assertThat(executor.submit(() -> Thread.onSpinWait(), "given").get()).isEqualTo("given");
      assertThatThrownBy(executor.submit(() -> Integer.parseInt("x"))::get)
          .hasCauseInstanceOf(NumberFormatException.class);
      assertThatThrownBy(() -> plain.submit(() -> 1).get())
          .isInstanceOf(RejectedExecutionException.class)
          .hasMessageContainingAll("not Serializable", "TaskExecutor");

      executor.execute(() -> touched.toFile().mkdir());
      Future<Integer> last = executor.submit(() -> 7);
      executor.shutdown();
      assertThat(executor.awaitTermination(90, SECONDS)).isTrue();
      assertThat(last.isDone()).isTrue();
      assertThat(touched).exists();
      assertThatThrownBy(() -> executor.execute(() -> {}))
          .isInstanceOf(RejectedExecutionException.class);
    }
  }

  @InEveryClusterMode
  void invokeAllWaitsAndInvokeAnyAndShutdownNowStopTheRemainingTasks(ClusterMode mode)
      throws Exception {
    FileLatch unopenedLatch = FileLatch.create(directory, "never");
    SerializableCallable<Integer> one = () -> 1;
    SerializableCallable<Integer> blocking = () -> unopenedLatch.awaitAndReturn(2);
    try (Pumphouse house = mode.openSession(createReusingBuilder(2))) {
      TaskExecutor executor = house.executor();

      assertThat(executor.invokeAll(List.of(one, one))).hasSize(2).allMatch(Future::isDone);
      assertThat(executor.invokeAny(List.of(blocking, one))).isOne();
      house.awaitAll();

      List<CompletableFuture<Integer>> blocked =
          listIntegers(3).stream().map(n -> executor.submit(blocking)).toList();
      Wait.until("two running tasks", () -> house.stats().running() == 2);
      assertThat(executor.shutdownNow()).hasSize(1);
      assertThat(executor.awaitTermination(90, SECONDS)).isTrue();
      assertThat(blocked).allMatch(Future::isCancelled);
      Wait.until("no unread outcomes", () -> house.stats().unread() == 0);
    }
  }
}
