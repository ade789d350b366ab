package libraries;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import java.util.List;

/** An embedded cluster, used as the README shows. Compatible with release 0.1.0. */
final class PumphouseRunner implements Runner {
  private final Pumphouse house;

  private PumphouseRunner(PumphouseBuilder builder) {
    String workerOptions = System.getenv().getOrDefault("BENCH_WORKER_OPTS", "");
    if (!workerOptions.isBlank()) {
      builder.workerJvmOptions(workerOptions.strip().split("\\s+"));
    }
    house = builder.maxWorkers(SLOT_COUNT).embedded();
  }

  static Runner withDefaults() {
    return new PumphouseRunner(Pumphouse.builder());
  }

  static Runner reusingWorkers() {
    return new PumphouseRunner(
        Pumphouse.builder().maxTasksPerWorker(100_000).harmlessExceptions(Exception.class));
  }

  @Override
  public List<String> map(Operation operation, List<String> inputs) {
    // Each operation has its own lambda, as it would in an application.
    try (Batch<String, String> batch =
        switch (operation) {
          case PARSE -> house.map(inputs, (runtime, file) -> TextExtractor.extractText(file));
          case CRUNCH -> house.map(inputs, (runtime, input) -> IntegerLoop.computeChecksum(input));
          case COMPILE -> house.map(inputs, (runtime, seed) -> SourceCompiler.compileSources(seed));
          case WRITE_WORKBOOK ->
              house.map(inputs, (runtime, seed) -> WorkbookWriter.writeWorkbook(seed));
        }) {
      String[] results = new String[inputs.size()];
      for (Outcome<String, String> outcome : batch) {
        results[(int) outcome.index()] =
            outcome
                .error()
                .map(error -> error.type().isEmpty() ? error.kind().name() : error.type())
                .map(Runner::describeFailure)
                .orElseGet(() -> Runner.describeOutput(outcome.result()));
      }
      return List.of(results);
    }
  }

  @Override
  public void close() {
    house.close();
  }
}
