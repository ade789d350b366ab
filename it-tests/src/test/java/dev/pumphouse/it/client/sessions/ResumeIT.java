package dev.pumphouse.it.client.sessions;

import static dev.pumphouse.it.support.Sessions.configureNamedSession;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static dev.pumphouse.it.support.Sessions.openWhenReleased;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchCounts;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.ExecutionLog;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.task.TaskFunction;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Resuming named batches. */
class ResumeIT {
  private final BatchOptions namedBatch = BatchOptions.defaults().name("pages").inOrder();

  @TempDir Path directory;

  private Pumphouse openNamedSession(ClusterMode mode) {
    return mode.openSession(
        configureNamedSession(
            mode,
            directory,
            createReusingBuilder(2).harmlessExceptions(NumberFormatException.class)));
  }

  @InEveryClusterMode
  void batchResumesAfterItsApplicationIsKilled(ClusterMode mode) throws IOException {
    Object[] arguments =
        mode == ClusterMode.EMBEDDED
            ? new Object[] {directory}
            : new Object[] {directory, ClusterMode.getSharedCluster().getClientTicketFile()};
    List<Long> descendantPids;
    try (Program job =
        Program.start(directory, Program.createJavaCommand(ResumableJob.class, arguments))) {
      descendantPids = job.awaitOutput("hanging").listDescendantPids();
    }
    Processes.awaitExit(descendantPids);
    ExecutionLog stored = ExecutionLog.create(directory, "stored");
    List<String> storedBeforeKill = stored.readLines();

    try (Pumphouse house = openWhenReleased(() -> openNamedSession(mode))) {
      assertThat(house.pollCompleted()).allMatch(task -> task.name().equals("true"));
      Batch<Integer, Integer> batch = ResumableJob.startBatch(house, directory);
      for (Outcome<Integer, Integer> outcome : batch) {
        stored.append(outcome.result());
      }

      assertThat(batch.counts().skipped()).isEqualTo(ResumableJob.STORED_COUNT_BEFORE_HANG);
      assertThat(batch.counts().completed()).isEqualTo(ResumableJob.INPUT_COUNT);
    }
    List<String> executions = ExecutionLog.create(directory, "runs").readLines();
    assertThat(stored.readLines().stream().map(Integer::valueOf).sorted().toList())
        .isEqualTo(listIntegers(ResumableJob.INPUT_COUNT));
    assertThat(executions)
        .containsOnlyOnceElementsOf(
            mode == ClusterMode.EMBEDDED ? storedBeforeKill : stored.readLines());
  }

  @InEveryClusterMode
  void changedInputsAreRejectedAndAppendedInputsRun(ClusterMode mode) {
    try (Pumphouse house = openNamedSession(mode)) {
      assertThat(startParseBatch(house, namedBatch, "1", "2", "3").results())
          .containsExactly(1, 2, 3);
      house.acknowledge();
    }

    try (Pumphouse house = openNamedSession(mode)) {
      assertThatThrownBy(startParseBatch(house, namedBatch, "1", "5", "3")::results)
          .hasMessageContainingAll("have changed", "input 2 (5)");
      assertThatThrownBy(startParseBatch(house, namedBatch, "1", "2")::results)
          .hasMessageContainingAll("have changed", "now there are 2");
      assertThatThrownBy(startParseBatch(house, namedBatch, "1", "2", "3")::results)
          .hasMessageContaining("an earlier run");
      assertThat(startParseBatch(house, namedBatch, "1", "2", "3", "4"))
          .extracting(Outcome::result)
          .containsExactly(4);

      house.forgetBatch("pages");
      assertThat(startParseBatch(house, namedBatch, "7").results()).containsExactly(7);
    }
  }

  @InEveryClusterMode
  void failuresAreReportedAgainAndRerunOnlyOnRequest(ClusterMode mode) {
    try (Pumphouse house = openNamedSession(mode)) {
      assertThat(startParseBatch(house, namedBatch, "1", "b", "3"))
          .extracting(Outcome::resultOrNull)
          .containsExactly(1, null, 3);
    }

    try (Pumphouse house = openNamedSession(mode)) {
      house.publish("radix", 16);
      Batch<String, Integer> resumed = startParseBatch(house, namedBatch, "1", "b", "3");
      assertThat(resumed.iterator().hasNext()).isFalse();
      assertThat(resumed.earlierFailures())
          .extracting(failure -> failure.input() + " " + failure.error().type())
          .containsExactly("b java.lang.NumberFormatException");

      Batch<String, Integer> rerun =
          startParseBatch(house, namedBatch.rerunFailures(), "1", "b", "3");
      assertThat(rerun).extracting(Outcome::result).containsExactly(11);
      assertThat(rerun.counts()).isEqualTo(new BatchCounts(OptionalLong.of(3), 0, 3, 0, 0, 2));
    }
  }

  @Test
  void batchResumesInTheSameClientOnceItIsClosed() {
    try (Pumphouse house = openNamedSession(ClusterMode.NETWORK)) {
      try (Batch<String, Integer> first = startParseBatch(house, namedBatch, "1", "2", "3")) {
        assertThat(first.iterator().next().result()).isOne();
        assertThatThrownBy(() -> startParseBatch(house, namedBatch, "1", "2", "3"))
            .hasMessageContaining("still open");
        assertThatThrownBy(() -> house.forgetBatch("pages")).hasMessageContaining("still open");
      }

      assertThat(startParseBatch(house, namedBatch, "1", "2", "3"))
          .extracting(Outcome::result)
          .containsExactly(1, 2, 3);
    }
  }

  @Test
  void inputsWhoseSpilledResultsWereNeverFetchedCountAsDone() {
    try (Pumphouse house =
        ClusterMode.EMBEDDED.openSession(
            configureNamedSession(
                ClusterMode.EMBEDDED, directory, createReusingBuilder(2).keepCompletedTasks(0)))) {
      TaskHandle<byte[]> largeResult = house.submit(runtime -> new byte[(32 << 20) - 1000]);
      house.awaitAll(largeResult);
      TaskFunction<Integer, byte[]> spilled = (runtime, n) -> new byte[2000];
      List<Outcome<Integer, byte[]>> outcomes =
          house.map(listIntegers(3), spilled, namedBatch).stream().toList();

      assertThat(house.map(listIntegers(3), spilled, namedBatch).iterator().hasNext()).isFalse();
      assertThat(outcomes).hasSize(3).allMatch(outcome -> outcome.result().length == 2000);
      largeResult.forget();
    }
  }

  @Test
  void namedBatchRequiresANamedSession() {
    try (Pumphouse house = ClusterMode.NETWORK.openSession()) {
      assertThatThrownBy(() -> startParseBatch(house, namedBatch, "1"))
          .hasMessageContaining("needs a named session");
    }
  }

  private static Batch<String, Integer> startParseBatch(
      Pumphouse house, BatchOptions options, String... texts) {
    return house.map(
        List.of(texts),
        (runtime, text) ->
            Integer.parseInt(
                text, Objects.requireNonNullElse(runtime.getValue(Integer.class, "radix"), 10)),
        options);
  }
}
