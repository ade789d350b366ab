package dev.pumphouse.examples.documents;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The work of {@link Documents} on a plain thread pool, for {@link Comparison} to time. */
@Command(name = "documents-on-threads", hidden = true)
public final class ThreadPoolBaseline implements Callable<Integer> {
  @Parameters Path sourceDirectory = Path.of("");

  @Option(names = "--out", required = true)
  Path outputDirectory = Path.of("");

  @Option(names = "--workers", required = true)
  int workers;

  @Override
  public Integer call() throws IOException, InterruptedException, ExecutionException {
    TextExtractor extractor = TextExtractor.of(sourceDirectory, outputDirectory.resolve("text"));
    TextExtractor.loadFonts();
    ExecutorService pool = Executors.newFixedThreadPool(workers);
    try {
      List<Future<Integer>> tasks =
          extractor.listPdfs().stream()
              .map(file -> pool.submit(() -> extractor.extractText(file)))
              .toList();
      for (Future<Integer> task : tasks) {
        task.get();
      }
    } finally {
      pool.shutdownNow();
    }
    return 0;
  }
}
