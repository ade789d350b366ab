package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchCounts;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.FileLatch;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Running a function over many inputs. */
class BatchIT {
  private final BatchOptions defaults = BatchOptions.defaults();

  @TempDir Path directory;

  @InEveryClusterMode
  void infiniteSourceIsReadABoundedDistanceAheadUntilTheBatchIsCancelled(ClusterMode mode) {
    AtomicInteger pulledCount = new AtomicInteger();
    Iterable<Integer> infiniteSource =
        () -> Stream.generate(pulledCount::getAndIncrement).iterator();
    try (Pumphouse house = mode.openSession(createReusingBuilder(2))) {
      Batch<Integer, Integer> batch = house.map(infiniteSource, (runtime, n) -> n);
      house.awaitAll();
      assertThat(pulledCount.get()).isLessThan(1000);

      BitSet seen = new BitSet();
      int outcomeCount = 0;
      for (Outcome<Integer, Integer> outcome : batch) {
        seen.set(outcome.input());
        if (++outcomeCount == 50_000) {
          batch.cancel();
        }
      }

      assertThat(outcomeCount)
          .isEqualTo(seen.cardinality())
          .isEqualTo(pulledCount.get())
          .isBetween(50_000, 50_000 + 65_536);
      assertThat(batch.counts().size()).isEmpty();
      assertThat(batch.counts().ended()).isEqualTo(outcomeCount);
      assertThat(house.pollCompleted()).isEmpty();
    }
  }

  @InEveryClusterMode
  void outcomesArriveInCompletionOrderOrInInputOrder(ClusterMode mode) throws IOException {
    FileLatch first = FileLatch.create(directory, "first");
    FileLatch second = FileLatch.create(directory, "second");
    try (Pumphouse house = mode.openSession(createReusingBuilder(2))) {
      Iterator<Outcome<Integer, Integer>> inCompletionOrder =
          house
              .map(listIntegers(2), (runtime, n) -> n == 0 ? first.awaitAndReturn(n) : n)
              .iterator();
      assertThat(inCompletionOrder.next().result()).isOne();
      first.open();
      assertThat(inCompletionOrder.next().result()).isZero();
      assertThat(inCompletionOrder.hasNext()).isFalse();

      Batch<Integer, Integer> inOrder =
          house.map(
              listIntegers(4),
              (runtime, n) -> n == 0 ? second.awaitAndReturn(n) : n,
              defaults.inOrder());
      Wait.until("all tasks but the first to end", () -> inOrder.counts().percent() == 75);
      assertThat(inOrder.counts()).isEqualTo(new BatchCounts(OptionalLong.of(4), 1, 3, 0, 0, 0));
      second.open();
      assertThat(inOrder.stream().map(Outcome::result).toList()).isEqualTo(listIntegers(4));
    }
  }

  @InEveryClusterMode
  void batchOverACollectionProgressesWhileTheApplicationWaitsOrPumps(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createReusingBuilder(2))) {
      Batch<Integer, Integer> awaited = house.map(listIntegers(3000), (runtime, n) -> n);
      house.awaitAll();
      assertThat(awaited.counts().completed()).isEqualTo(3000);

      Batch<Integer, Integer> pumped = house.map(listIntegers(3000), (runtime, n) -> n);
      while (pumped.counts().percent() < 100) {
        house.pump(Wait.TIMEOUT);
      }
      assertThat(pumped.results()).isEqualTo(awaited.results()).isEqualTo(listIntegers(3000));
      assertThat(house.map(List.of(), (runtime, input) -> input).results()).isEmpty();
    }
  }

  @InEveryClusterMode
  void batchStopsAtItsFailureLimit(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(ClusterMode.builder().maxWorkers(1))) {
      Batch<Integer, Integer> batch =
          house.map(
              listIntegers(1000),
              (runtime, n) -> 1 / (n % 2),
              defaults.inOrder().stopAfterFailures(2));

      List<TaskState> states = batch.stream().map(Outcome::state).toList();

      assertThat(states)
          .startsWith(TaskState.FAILED, TaskState.COMPLETED, TaskState.FAILED)
          .endsWith(TaskState.CANCELLED)
          .hasSizeLessThan(100);
      assertThat(batch.isStopped()).isTrue();
      assertThat(batch.counts().ended()).isEqualTo(states.size());
    }
  }

  @InEveryClusterMode
  void closingABatchKillsItsTasksAndDropsTheirOutcomes(ClusterMode mode) {
    FileLatch unopenedLatch = FileLatch.create(directory, "never");
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      try (Batch<Integer, Integer> batch =
          house.map(
              listIntegers(100), (runtime, n) -> n == 0 ? n : unopenedLatch.awaitAndReturn(n))) {
        assertThat(batch.iterator().next().result()).isZero();
      }
      house.awaitAll();

      assertThat(house.stats().unread()).isZero();
      assertThat(house.stats().completedEver()).isOne();
    }
  }

  @Test
  void sourceExceptionIsThrownAfterTheOutcomesOfEarlierInputs() {
    Iterable<Integer> failingSource =
        () -> Stream.of("1", "2", "x").map(Integer::valueOf).iterator();
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      for (BatchOptions options : List.of(defaults, defaults.pullInBackground())) {
        List<Integer> results = new ArrayList<>();

        assertThatThrownBy(
                () ->
                    house
                        .map(failingSource, (runtime, n) -> n, options)
                        .forEach(outcome -> results.add(outcome.result())))
            .isInstanceOf(NumberFormatException.class);
        assertThat(results).containsExactly(1, 2);
      }
    }
  }

  @Test
  void outcomesArriveWhileABackgroundSourceBlocks() {
    BlockingQueue<Integer> inputQueue = new LinkedBlockingQueue<>(List.of(3));
    Iterable<Integer> source =
        () ->
            Stream.generate(() -> Uninterruptibles.takeUninterruptibly(inputQueue))
                .takeWhile(n -> n > 0)
                .iterator();
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      List<Integer> results = new ArrayList<>();
      for (Outcome<Integer, Integer> outcome :
          house.map(source, (runtime, n) -> n - 1, defaults.pullInBackground())) {
        results.add(outcome.result());
        inputQueue.add(outcome.result());
      }

      assertThat(results).containsExactly(2, 1, 0);
    }
  }
}
