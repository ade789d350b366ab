package dev.pumphouse.it.client.sessions;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ExecutionLog;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** An application that stores a named batch's outcomes, and hangs partway through the batch. */
final class ResumableJob {
  static final int INPUT_COUNT = 500;
  static final int STORED_COUNT_BEFORE_HANG = 300;

  private ResumableJob() {}

  /** Arguments: the job's directory, and a ticket file unless the job runs embedded. */
  public static void main(String[] arguments) throws Exception {
    Path directory = Path.of(arguments[0]);
    PumphouseBuilder builder =
        Pumphouse.builder()
            .classPath(
                List.of(
                    ClassPaths.getCodeLocation(ResumableJob.class),
                    ClassPaths.getCodeLocation(Pumphouse.class)))
            .maxWorkers(2)
            .maxTasksPerWorker(INPUT_COUNT)
            .session(directory.getFileName().toString());
    try (Pumphouse house =
        arguments.length > 1
            ? builder.connect(Path.of(arguments[1]))
            : builder.dataFolder(directory.resolve("data")).embedded()) {
      int storedCount = 0;
      for (Outcome<Integer, Integer> outcome : startBatch(house, directory)) {
        if (storedCount++ == STORED_COUNT_BEFORE_HANG) {
          house.runCommand("true").awaitAccepted(); // Implies that all earlier messages are stored.
          System.out.println("hanging");
          Thread.sleep(Long.MAX_VALUE);
        }
        ExecutionLog.create(directory, "stored").append(outcome.result());
      }
    }
  }

  /**
   * An embedded agent is killed with the application, so its assigned tasks need a second attempt.
   */
  static Batch<Integer, Integer> startBatch(Pumphouse house, Path directory) {
    ExecutionLog executions = ExecutionLog.create(directory, "runs");
    return house.map(
        IntStream.range(0, INPUT_COUNT).boxed().toList(),
        (runtime, n) -> executions.append(n),
        BatchOptions.defaults().name("job").tasks(TaskOptions.defaults().retry(Retry.attempts(2))));
  }
}
