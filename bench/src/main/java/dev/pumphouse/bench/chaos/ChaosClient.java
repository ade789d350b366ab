package dev.pumphouse.bench.chaos;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.Retry;
import dev.pumphouse.task.TaskFunction;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;

/**
 * The client process. It squares consecutive numbers, in one named batch after another, and logs
 * each outcome before it takes the next. A new process resumes the batch of the last logged
 * outcome.
 */
public final class ChaosClient {
  private static final int HANDLER_CALL_INTERVAL = 100;
  private static final long TASK_MILLIS = 2;

  private ChaosClient() {}

  /** The arguments are the ticket, the outcome log's directory, and comma-separated addresses. */
  public static void main(String[] args) throws IOException {
    OutcomeLog log = new OutcomeLog(Path.of(args[1]));
    PumphouseBuilder builder =
        Pumphouse.builder()
            .session("chaos")
            // A client that was killed behind a silent link holds the session for its lease.
            .waitForSession(Duration.ofMinutes(1))
            .addresses(args[2].split(",", -1))
            .maxTasksPerWorker(10_000)
            .connectTimeout(Duration.ofMinutes(1))
            .retry(Retry.attempts(100).backoff(Duration.ofMillis(10), Duration.ofMillis(100)));
    TaskFunction<Long, Long> square =
        (runtime, n) -> {
          Thread.sleep(TASK_MILLIS);
          return n % HANDLER_CALL_INTERVAL == 0
              ? requireNonNull(runtime.call(Long.class, "square", n))
              : n * n;
        };
    try (Pumphouse house = builder.connect(Path.of(args[0]))) {
      house.registerHandler("square", Long.class, n -> n * n);
      for (long batch = log.readCurrentBatch(); batch < log.readBatchCount(); batch++) {
        long firstInput = batch * OutcomeLog.BATCH_SIZE;
        List<Long> inputs =
            LongStream.range(firstInput, firstInput + OutcomeLog.BATCH_SIZE).boxed().toList();
        for (Outcome<Long, Long> outcome :
            house.map(inputs, square, BatchOptions.defaults().name("squares-" + batch))) {
          log.appendOutcome(outcome);
        }
      }
    }
  }
}
