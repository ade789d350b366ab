package dev.pumphouse.it.client.sessions;

import static dev.pumphouse.it.support.Sessions.configureNamedSession;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static dev.pumphouse.it.support.Sessions.submitIntegerTasks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.TaskFailedException;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.support.ClusterMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which outcomes a named session delivers again, for each way of reading them. */
class AcknowledgementIT {
  private final BatchOptions namedBatch = BatchOptions.defaults().name("rows").inOrder();

  @TempDir Path directory;

  private static final class StoreException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private PumphouseBuilder createBuilder() {
    return configureNamedSession(ClusterMode.EMBEDDED, directory, createReusingBuilder(1));
  }

  private void runClient(PumphouseBuilder builder, Consumer<Pumphouse> application) {
    try (Pumphouse house = builder.embedded()) {
      application.accept(house);
    }
  }

  private void runFailingClient(PumphouseBuilder builder, Consumer<Pumphouse> application) {
    assertThatThrownBy(() -> runClient(builder, application)).isInstanceOf(StoreException.class);
  }

  private static void storeUnlessTwo(Object result) {
    if (result.equals(2)) {
      throw new StoreException();
    }
  }

  private static Batch<Integer, Integer> startBatch(
      Pumphouse house, int size, BatchOptions options) {
    return house.map(listIntegers(size), (runtime, n) -> n, options);
  }

  private List<Integer> resumeBatch(int size) {
    try (Pumphouse house = createBuilder().embedded()) {
      return startBatch(house, size, namedBatch).stream().map(Outcome::result).toList();
    }
  }

  private List<Integer> pollRedelivered() {
    try (Pumphouse house = createBuilder().embedded()) {
      house.awaitAll();
      return house.pollCompleted().stream().map(task -> (Integer) task.result()).sorted().toList();
    }
  }

  @Test
  void batchLoopThatThrowsResumesAtThatOutcomeAndOneThatEndsAcknowledgesAll() {
    runFailingClient(
        createBuilder(),
        house -> {
          try (Batch<Integer, Integer> batch = startBatch(house, 5, namedBatch)) {
            for (Outcome<Integer, Integer> outcome : batch) {
              // No other reader acknowledges for this batch.
              assertThat(startBatch(house, 2, BatchOptions.defaults()).results()).hasSize(2);
              assertThat(house.pollCompleted()).isEmpty();
              storeUnlessTwo(outcome.result());
            }
          }
        });

    assertThat(resumeBatch(5)).containsExactly(2, 3, 4);
    assertThat(resumeBatch(5)).isEmpty();
  }

  @Test
  void newIteratorDoesNotAcknowledgeWhereAShortCircuitedStreamStopped() {
    runClient(
        createBuilder(),
        house -> {
          Batch<Integer, Integer> batch = startBatch(house, 5, namedBatch);
          assertThat(batch.stream().takeWhile(outcome -> outcome.result() < 2).toList()).hasSize(2);
          assertThat(batch.stream().map(Outcome::result).toList()).containsExactly(3, 4);
        });

    assertThat(resumeBatch(5)).containsExactly(2);
  }

  @Test
  void parallelStreamAcknowledgesNothingAheadOfItsConsumer() {
    runFailingClient(
        createBuilder(),
        house ->
            startBatch(house, 5, namedBatch).stream()
                .parallel()
                .forEach(outcome -> storeUnlessTwo(outcome.result())));

    assertThat(resumeBatch(5)).containsExactly(2, 3, 4);
  }

  @Test
  void resultsThatThrowsAcknowledgesNothing() {
    runClient(
        createBuilder(),
        house -> {
          List<String> inputs = List.of("1", "x");
          assertThatThrownBy(
                  house.map(inputs, (runtime, s) -> Integer.valueOf(s), namedBatch)::results)
              .isInstanceOf(TaskFailedException.class);

          assertThat(house.map(inputs, (runtime, s) -> Integer.valueOf(s), namedBatch))
              .extracting(outcome -> outcome.resultOrElse(-1))
              .containsExactly(1, -1);
        });
  }

  @Test
  void pollLoopThatThrowsIsDeliveredAgainAndOneThatEndsIsNot() {
    runFailingClient(
        createBuilder(),
        house -> {
          house.awaitAll(submitIntegerTasks(house, 50));
          house.pollCompleted().forEach(task -> storeUnlessTwo(task.result()));
        });

    List<Object> stored = new ArrayList<>();
    runClient(
        createBuilder(), house -> house.pollCompleted().forEach(task -> stored.add(task.result())));

    assertThat(stored).isEqualTo(listIntegers(50));
    assertThat(pollRedelivered()).isEmpty();
  }

  @Test
  void nextPollSkipsWhatAnAbortedLoopHasNotFinished() {
    runClient(
        createBuilder(),
        house -> {
          house.awaitAll(submitIntegerTasks(house, 5));
          assertThatThrownBy(
                  () -> house.pollCompleted().forEach(task -> storeUnlessTwo(task.result())))
              .isInstanceOf(StoreException.class);
          assertThat(house.pollCompleted()).isEmpty();
        });

    assertThat(pollRedelivered()).containsExactly(2, 3, 4);
  }

  @Test
  void awaitedResultsAreAcknowledgedWhenTheirThreadReadsAgainAfterASubmit() {
    runFailingClient(
        createBuilder(),
        house -> {
          assertThat(house.submit(runtime -> 100).await()).isEqualTo(100);
          assertThat(house.submit(runtime -> 101).future().join()).isEqualTo(101);
          submitIntegerTasks(house, 3).stream()
              .map(TaskHandle::await)
              .toList()
              .forEach(AcknowledgementIT::storeUnlessTwo);
        });

    assertThat(pollRedelivered()).containsExactly(0, 1, 2);
  }

  @Test
  void futureIsAcknowledgedOnlyWhenItsStagesHaveSucceeded() {
    runClient(
        createBuilder(),
        house -> {
          List<TaskHandle<Integer>> tasks = submitIntegerTasks(house, 4);
          house.awaitAll();
          CompletableFuture<Integer> neverJoined = tasks.get(3).future();
          for (TaskHandle<Integer> task : tasks.subList(0, 3)) {
            assertThat(task.future().thenAccept(AcknowledgementIT::storeUnlessTwo)).isDone();
          }
          assertThat(neverJoined).isDone();
          house.acknowledge();
        });

    assertThat(pollRedelivered()).containsExactly(2, 3);
  }

  @Test
  void outcomeWhoseListenerThrowsIsDeliveredAgain() {
    runClient(
        createBuilder(),
        house -> {
          var unused = house.onCompleted((task, state) -> storeUnlessTwo(task.result()));
          house.awaitAll(submitIntegerTasks(house, 5));
        });

    assertThat(pollRedelivered()).containsExactly(2);
  }

  @Test
  void explicitSessionAcknowledgesOnlyWhatALoopHasReached() {
    runClient(
        createBuilder().explicitAcknowledgement(),
        house -> {
          List<TaskHandle<Integer>> tasks = submitIntegerTasks(house, 5);
          house.awaitAll();
          for (TaskHandle<?> task : house.pollCompleted()) {
            if (task.result().equals(1)) {
              house.acknowledge();
            }
          }
          assertThat(house.pollCompleted()).isEmpty();
          tasks.get(3).acknowledge();
        });

    assertThat(pollRedelivered()).containsExactly(2, 4);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void explicitBatchRunsAtTheLimitAndFailsIfNothingIsAcknowledged(boolean background) {
    BatchOptions options =
        (background ? namedBatch.pullInBackground() : namedBatch).explicitAcknowledgement();
    try (Pumphouse house = createBuilder().maxPendingTasks(50).embedded()) {
      List<Integer> results = new ArrayList<>();
      Batch<Integer, Integer> unacknowledged = startBatch(house, 300, options);
      assertThatThrownBy(() -> unacknowledged.forEach(outcome -> results.add(outcome.result())))
          .isInstanceOf(PumphouseException.class)
          .hasMessageContainingAll("50 outcomes", "maxPendingTasks(50)", "acknowledge()");
      assertThat(results).isEqualTo(listIntegers(50));

      unacknowledged.acknowledge();
      Batch<Integer, Integer> batch = startBatch(house, 300, options);
      for (Outcome<Integer, Integer> outcome : batch) {
        results.add(outcome.result());
        if (results.size() % 50 == 0) {
          batch.acknowledge();
        }
      }
      assertThat(results).isEqualTo(listIntegers(300));
    }
  }

  @Test
  void moreOutcomesThanTheBatchWindowStayUnacknowledged() {
    int size = 110_000;
    runClient(
        createBuilder(),
        house ->
            assertThat(
                    startBatch(house, size, namedBatch.explicitAcknowledgement()).stream().count())
                .isEqualTo(size));

    assertThat(resumeBatch(size)).isEqualTo(listIntegers(size));
  }

  @Test
  void explicitAcknowledgementRequiresAName() {
    assertThatThrownBy(() -> createReusingBuilder(1).explicitAcknowledgement().embedded())
        .hasMessageContaining("needs session(name)");
    try (Pumphouse house = createBuilder().embedded()) {
      assertThatThrownBy(
              () -> startBatch(house, 1, BatchOptions.defaults().explicitAcknowledgement()))
          .hasMessageContaining("needs name(batchName)");
    }
  }
}
