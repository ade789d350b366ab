package dev.pumphouse.examples.documents;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskError;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A corrupt file fails only its own task, and a run that is killed resumes where it stopped. */
@Command(name = "documents", description = "Extracts the text of a directory of PDFs.")
public final class Documents implements Callable<Integer> {
  private static final String NAME = "documents";

  @Parameters(
      paramLabel = "DIR",
      arity = "0..1",
      description = "Where the PDFs are. Without it, samples are generated.")
  @Nullable Path sourceDirectory;

  @Option(names = "--out", paramLabel = "DIR", description = "For the texts and the journal.")
  Path outputDirectory = Path.of("target", "documents");

  @Option(names = "--samples", paramLabel = "N", description = "How many files to generate.")
  int samples = 300;

  @Option(names = "--workers", paramLabel = "N", description = "How many files to read at a time.")
  int workers = Runtime.getRuntime().availableProcessors();

  @Option(names = "--timeout", paramLabel = "SECONDS", description = "The limit for one file.")
  int timeoutSeconds = 10;

  @Option(names = "--sabotage", description = "Make some tasks hang, and some exhaust the heap.")
  boolean sabotage;

  @Option(names = "--fresh", description = "Forget what earlier runs have done.")
  boolean fresh;

  @Override
  public Integer call() throws IOException {
    Path source =
        sourceDirectory != null
            ? sourceDirectory
            : Samples.generateWithDefects(outputDirectory.resolve("samples"), samples);
    TextExtractor extractor = TextExtractor.of(source, outputDirectory.resolve("text"));
    List<Path> files = extractor.listPdfs();

    try (Pumphouse house =
        Pumphouse.builder()
            .session(NAME)
            .dataFolder(outputDirectory.resolve("journal"))
            .maxWorkers(workers)
            .maxTasksPerWorker(10_000)
            .workerInit(runtime -> TextExtractor.loadFonts())
            .workerHeapMebibytes(512)
            .harmlessExceptions(IOException.class) // A corrupt file does not retire its worker.
            .defaultTimeout(Duration.ofSeconds(timeoutSeconds))
            .retry(
                Retry.attempts(10)
                    .on(TaskError.Kind.LOST_AGENT)) // Retries the tasks that a kill interrupted.
            .embedded()) {
      if (fresh) {
        house.forgetBatch(NAME);
      }
      house.publish("sabotage", sabotage ? FaultInjector.selectFiles(files) : null);

      Batch<Path, Integer> batch =
          house.map(
              files,
              (runtime, file) -> {
                if (runtime.getValue("sabotage") instanceof FaultInjector injector) {
                  injector.injectFault(file);
                }
                return extractor.extractText(file);
              },
              BatchOptions.defaults().name(NAME)); // With a name, a batch resumes.

      Report report = new Report(extractor);
      for (Outcome<Path, Integer> outcome : batch) {
        outcome.error().ifPresent(error -> report.recordFailure(outcome.input(), error));
        report.printProgress(batch.counts());
      }
      batch
          .earlierFailures()
          .forEach(earlier -> report.recordFailure(earlier.input(), earlier.error()));
      report.printSummary(batch.counts());
    }
    return 0;
  }
}
