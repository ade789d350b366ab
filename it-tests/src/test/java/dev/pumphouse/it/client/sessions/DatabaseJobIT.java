package dev.pumphouse.it.client.sessions;

import static dev.pumphouse.it.support.Sessions.configureNamedSession;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchChangedException;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.SessionStatus;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Wait;
import java.io.Serializable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** A job whose query returns other rows each time, and whose process is replaced by deployments. */
@Execution(ExecutionMode.CONCURRENT)
class DatabaseJobIT {
  private static final BatchOptions BY_ID =
      BatchOptions.defaults().name("rows").key(Row::id).inOrder();

  private record Row(long id, String run) implements Serializable {}

  @TempDir Path directory;

  private PumphouseBuilder createBuilder(ClusterMode mode) {
    return configureNamedSession(mode, directory, ClusterMode.builder());
  }

  private static Batch<Row, String> startRun(
      Pumphouse house, String run, BatchOptions options, long... ids) {
    return house.map(
        Arrays.stream(ids).mapToObj(id -> new Row(id, run)).toList(),
        (runtime, row) -> row.id() + " by " + row.run(),
        options);
  }

  private static List<String> listResults(Batch<Row, String> batch) {
    return batch.stream().map(outcome -> outcome.input().id() + ": " + outcome.result()).toList();
  }

  @Test
  void keyedBatchResumesWithFewerRowsInAnotherOrder() {
    try (Pumphouse house = createBuilder(ClusterMode.EMBEDDED).inProcess()) {
      Batch<Row, String> batch = startRun(house, "first", BY_ID, 1, 2, 3, 4);
      house.awaitAll();
      batch.iterator().next().acknowledge();
      house.acknowledge();
    }

    try (Pumphouse house = createBuilder(ClusterMode.EMBEDDED).inProcess()) {
      assertThat(listResults(startRun(house, "second", BY_ID, 5, 4, 1, 3)))
          .containsExactly("5: 5 by second", "4: 4 by first", "3: 3 by first");
      house.acknowledge();
      assertThat(house.sessions()).map(SessionStatus::unread).containsExactly(0L);

      // Row 2's first outcome was never delivered, so that row runs again.
      assertThat(listResults(startRun(house, "third", BY_ID, 1, 2, 3, 4, 5)))
          .containsExactly("2: 2 by third");
      assertThatThrownBy(() -> startRun(house, "fourth", BatchOptions.defaults().name("rows"), 1))
          .isInstanceOf(BatchChangedException.class)
          .hasMessageContaining("by position");
      assertThatThrownBy(() -> listResults(startRun(house, "fifth", BY_ID, 6, 6)))
          .hasMessageContaining("have the key \"6\"");
    }
  }

  @InEveryClusterMode
  void newClientWaitsForTheOldHolderToLeave(ClusterMode mode) {
    CompletableFuture<Pumphouse> successor;
    String taskId;
    try (Pumphouse holder = mode.openSession(createBuilder(mode))) {
      taskId =
          holder
              .submit(runtime -> 1, TaskOptions.defaults().delay(Duration.ofDays(1)))
              .awaitAccepted()
              .id();
      successor =
          CompletableFuture.supplyAsync(
              () -> mode.openSession(createBuilder(mode).waitForSession(Wait.TIMEOUT)));

      assertThatThrownBy(
              () -> mode.openSession(createBuilder(mode).waitForSession(Duration.ofMillis(300))))
          .isInstanceOf(PumphouseException.class)
          .hasMessageStartingWith("waited 300ms, but ")
          .hasMessageContaining("another");
      assertThat(successor).isNotDone();
    }

    try (Pumphouse house = successor.join()) {
      TaskHandle<?> delayed = house.find(taskId).orElseThrow();
      assertThat(delayed.state()).isEqualTo(TaskState.QUEUED);
      delayed.cancel();
    }
  }
}
