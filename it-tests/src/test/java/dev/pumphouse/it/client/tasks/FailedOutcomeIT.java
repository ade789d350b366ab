package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.configureNamedSession;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchCounts;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Stats;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskFailedException;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A task that has no result never reads as a success, or as another task's result. */
class FailedOutcomeIT {
  private final TaskOptions unplaceable = TaskOptions.defaults().requireLabel("no", "agent");

  @TempDir Path directory;

  private static final class Undecodable implements Serializable {
    private static final long serialVersionUID = 1L;

    @SuppressWarnings("UnusedVariable") // It sets the size of the encoded value.
    final byte[] padding;

    Undecodable(int paddingBytes) {
      padding = new byte[paddingBytes];
    }

    private void readObject(ObjectInputStream in) {
      throw new AssertionError("readObject failed");
    }
  }

  @Test
  void resultThrowsUnlessThereIsAValue() {
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      TaskHandle<Integer> failed = house.submit(runtime -> Integer.parseInt("x"));
      TaskHandle<Integer> cancelled = house.submit(runtime -> 1, unplaceable);
      TaskHandle<?> missingProgram = house.runCommand("/no/such/program");
      TaskHandle<?> returnedNull = house.execute(runtime -> {});
      cancelled.cancel();
      house.awaitAll();

      for (TaskHandle<?> task : List.of(failed, cancelled, missingProgram)) {
        assertThatThrownBy(task::result).isInstanceOf(TaskFailedException.class);
        assertThat(task.resultOrNull()).isNull();
      }
      assertThat(failed.resultOrElse(-1)).isEqualTo(-1);
      assertThat(returnedNull.result()).isNull();
    }
  }

  @Test
  void undecodableResultsFailOnlyTheirTasksEvenWhenSpilled() {
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      List<TaskHandle<Undecodable>> tasks =
          listIntegers(48).stream()
              .map(n -> house.submit(runtime -> new Undecodable(1 << 20)))
              .toList();
      house.awaitAll();

      for (TaskHandle<Undecodable> task : tasks) {
        assertThat(task.state()).isEqualTo(TaskState.FAILED);
        assertThatThrownBy(task::result).hasMessageContaining("readObject failed");
      }
      assertThatThrownBy(house.submit(runtime -> new Undecodable(0)).future()::join)
          .hasCauseInstanceOf(TaskFailedException.class);
      assertThat(house.stats())
          .extracting(Stats::completedEver, Stats::failedEver, Stats::completed, Stats::failed)
          .containsExactly(0L, 49L, 0L, 49L);
    }
  }

  @Test
  void undecodableResultsOfANamedBatchAreFailuresThatCanBeRunAgain() {
    BatchOptions options = BatchOptions.defaults().name("rows").inOrder();
    try (Pumphouse house =
        configureNamedSession(ClusterMode.EMBEDDED, directory, createReusingBuilder(1))
            .embedded()) {
      var unused =
          house.map(listIntegers(3), (runtime, n) -> n == 0 ? n : new Undecodable(0), options);
      house.awaitAll();
    }
    try (Pumphouse house =
        configureNamedSession(ClusterMode.EMBEDDED, directory, createReusingBuilder(1))
            .embedded()) {
      Batch<Integer, Integer> resumed = house.map(listIntegers(3), (runtime, n) -> n, options);
      resumed.forEach(outcome -> {});
      assertThat(resumed.counts())
          .extracting(BatchCounts::completed, BatchCounts::failed)
          .containsExactly(1L, 2L);
    }
    try (Pumphouse house =
        configureNamedSession(ClusterMode.EMBEDDED, directory, createReusingBuilder(1))
            .embedded()) {
      assertThat(house.stats())
          .extracting(Stats::completedEver, Stats::failedEver)
          .containsExactly(1L, 2L);
      Batch<Integer, Integer> skipping = house.map(listIntegers(3), (runtime, n) -> n, options);
      assertThat(skipping.iterator().hasNext()).isFalse();
      assertThat(skipping.earlierFailures())
          .extracting(failure -> failure.error().kind())
          .containsExactly(TaskError.Kind.INVALID, TaskError.Kind.INVALID);
      assertThat(house.map(listIntegers(3), (runtime, n) -> n, options.rerunFailures()))
          .extracting(Outcome::result)
          .containsExactly(1, 2);
    }
  }

  @Test
  void killAfterATimedOutAwaitLeavesNoUnreadOutcome() {
    try (Pumphouse house = createReusingBuilder(1).maxPendingTasks(5).embedded()) {
      for (int request = 0; request < 20; request++) {
        TaskHandle<Integer> task = house.submit(runtime -> 1, unplaceable);
        assertThatThrownBy(() -> task.await(Duration.ofMillis(1)))
            .isInstanceOf(TimeoutException.class);
        task.kill();
      }
      house.awaitAll();

      assertThat(house.stats())
          .extracting(Stats::killedEver, Stats::unread)
          .containsExactly(20L, 0L);
    }
  }

  @Test
  void keyWithAnUnpairedSurrogateMatchesNoOtherKey() {
    String key = "k\ud83d";
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      List<Runnable> uses =
          List.of(
              () -> TaskOptions.defaults().idempotencyKey(key),
              () -> TaskOptions.defaults().exclusive(key),
              () -> house.publish(key, 1),
              () -> house.registerHandler(key, () -> 1));
      for (Runnable use : uses) {
        assertThatThrownBy(use::run).hasMessageContaining("unpaired surrogate U+D83D at index 1");
      }
      assertThatThrownBy(() -> BatchOptions.defaults().name(key))
          .isInstanceOf(IllegalArgumentException.class);
      assertThatThrownBy(() -> Pumphouse.builder().session(key))
          .isInstanceOf(IllegalArgumentException.class);

      house.publish("k?", 1);
      house.publish("k\ud83d\ude00", 2);
      house.registerHandler("k?", () -> 1);
      assertThat(house.submit(runtime -> runtime.getValue(key)).await()).isNull();
      assertThat(house.submit(runtime -> runtime.getValue("k\ud83d\ude00")).await()).isEqualTo(2);
      assertThat(house.submit(runtime -> runtime.tryCall(key).isSuccess()).await()).isFalse();
    }
  }
}
