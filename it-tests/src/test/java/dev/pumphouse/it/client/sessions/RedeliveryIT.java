package dev.pumphouse.it.client.sessions;

import static dev.pumphouse.it.support.Sessions.configureNamedSession;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchChangedException;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Command;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskFailedException;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Wait;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the next client of a named session gets after the application has failed. */
class RedeliveryIT {
  private static final List<Integer> INPUTS = List.of(1, 2, 3, 4);

  private final BatchOptions options = BatchOptions.defaults().name("rows").inOrder();

  @TempDir Path directory;

  private static final class Undecodable implements Serializable {
    private static final long serialVersionUID = 1L;

    private void readObject(ObjectInputStream in) throws InvalidObjectException {
      throw new InvalidObjectException("readObject failed");
    }
  }

  private PumphouseBuilder createBuilder() {
    return configureNamedSession(ClusterMode.EMBEDDED, directory, createReusingBuilder(1));
  }

  @Test
  void oneResumeRunsUnacknowledgedFailuresAndUndecodableResultsAgain() {
    List<Object> stored = new ArrayList<>();
    try (Pumphouse house = createBuilder().embedded()) {
      Batch<Integer, Object> batch =
          house.map(
              INPUTS,
              (runtime, n) -> n == 3 ? new Undecodable() : n == 2 ? Integer.valueOf("x") : n,
              options);
      house.awaitAll();
      assertThatThrownBy(() -> batch.forEach(outcome -> stored.add(outcome.result())))
          .isInstanceOf(TaskFailedException.class);
    }

    try (Pumphouse house = createBuilder().embedded()) {
      house
          .map(INPUTS, (runtime, n) -> -n, options.rerunFailures())
          .forEach(outcome -> stored.add(outcome.result()));
    }

    assertThat(stored).containsExactly(1, -2, -3, 4);
  }

  @Test
  void resultsOfANamedBatchAreDeliveredAgainUntilAcknowledged() {
    try (Pumphouse house = createBuilder().embedded()) {
      assertThat(house.map(INPUTS, (runtime, n) -> n, options).results()).isEqualTo(INPUTS);
    }

    try (Pumphouse house = createBuilder().embedded()) {
      Batch<Integer, Integer> resumed = house.map(INPUTS, (runtime, n) -> -n, options);
      assertThat(resumed.results()).isEqualTo(INPUTS);
      resumed.acknowledge();
      assertThat(house.map(INPUTS, (runtime, n) -> -n, options).iterator().hasNext()).isFalse();
    }
  }

  @Test
  void outcomeThatATerminatedThreadAwaitedIsDeliveredAgain() throws InterruptedException {
    try (Pumphouse house = createBuilder().embedded()) {
      TaskHandle<Integer> task = house.submit(runtime -> 1);
      Thread reader = new Thread(task::await);
      reader.start();
      reader.join();
      house.awaitAll(house.submit(runtime -> 2));
    }

    try (Pumphouse house = createBuilder().embedded()) {
      assertThat(house.pollCompleted()).<Object>map(TaskHandle::result).containsExactly(1, 2);
    }
  }

  @Test
  void threadOfTheCommonPoolAcknowledgesItsEarlierReads() {
    Map<Thread, Integer> firstInputByThread = new ConcurrentHashMap<>();
    Integer acknowledgedInput = null;
    try (Pumphouse house = createBuilder().embedded()) {
      for (int n = 0; acknowledgedInput == null; n++) {
        int input = n;
        Future<Integer> read =
            ForkJoinPool.commonPool()
                .submit(
                    () ->
                        firstInputByThread.putIfAbsent(
                            Thread.currentThread(), house.submit(runtime -> input).await()));
        Wait.until("the read", read::isDone); // Joining could run the read on this thread.
        acknowledgedInput = Futures.getUnchecked(read);
      }
    }

    try (Pumphouse house = createBuilder().embedded()) {
      assertThat(house.pollCompleted())
          .<Object>map(TaskHandle::result)
          .isNotEmpty()
          .doesNotContain(acknowledgedInput);
    }
  }

  @Test
  void resumedOutcomeDoesNotWaitForAnEndlessSlowSource() {
    try (Pumphouse house = createBuilder().embedded()) {
      assertThat(house.map(List.of(1), (runtime, n) -> n, options).results()).containsExactly(1);
    }
    Iterable<Integer> slowSource =
        () ->
            Stream.iterate(1, n -> n + 1)
                .peek(n -> Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100)))
                .iterator();

    try (Pumphouse house = createBuilder().maxTasksPerWorker(1000).embedded()) {
      Batch<Integer, Integer> resumed =
          house.map(slowSource, (runtime, n) -> -n, options.rerunFailures());
      assertThat(resumed.iterator().next().result()).isEqualTo(1);
    }
  }

  @Test
  void namedCommandsDoNotResumeWithAnotherEnvironment() {
    try (Pumphouse house = createBuilder().workerEnvironment("MODE", "test").embedded()) {
      assertThat(house.mapCommands(INPUTS, n -> Command.of("true"), options))
          .map(Outcome::input)
          .isEqualTo(INPUTS);
    }

    try (Pumphouse house = createBuilder().workerEnvironment("MODE", "live").embedded()) {
      assertThatThrownBy(() -> house.mapCommands(INPUTS, n -> Command.of("true"), options))
          .isInstanceOf(BatchChangedException.class)
          .hasMessageContaining("workerEnvironment has changed");
    }
  }
}
