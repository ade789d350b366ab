package dev.pumphouse.examples.documents;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Times two whole processes, with no JVM options, on the same valid files. */
@Command(name = "compare", description = "Times documents against a thread pool of the same size.")
public final class Comparison implements Callable<Integer> {
  @Option(names = "--out", paramLabel = "DIR", description = "For the samples and the texts.")
  Path outputDirectory = Path.of("target", "compare");

  @Option(names = "--samples", paramLabel = "N", description = "How many files to generate.")
  int samples = 1700 * Runtime.getRuntime().availableProcessors();

  @Option(names = "--workers", paramLabel = "N", description = "Threads, and worker processes.")
  int workers = Runtime.getRuntime().availableProcessors();

  @Override
  public Integer call() throws IOException, InterruptedException {
    System.err.println("Generating " + samples + " files");
    Path source = Samples.generateValid(outputDirectory.resolve("samples-" + samples), samples);
    Path run = Files.createTempDirectory(outputDirectory, "run");
    double threads = measureSeconds("documents-on-threads", source, run.resolve("threads"));
    double pumphouse = measureSeconds("documents", source, run.resolve("pumphouse"));
    requireSameTexts(run.resolve("threads/text"), run.resolve("pumphouse/text"));
    System.out.printf(
        Locale.ROOT,
        "%d files, %d at a time: thread pool %.1f s, Pumphouse %.1f s, ratio %.2f%n",
        samples,
        workers,
        threads,
        pumphouse,
        pumphouse / threads);
    return 0;
  }

  private double measureSeconds(String example, Path source, Path results)
      throws IOException, InterruptedException {
    System.err.println("Timing " + example);
    ProcessBuilder process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-jar",
                System.getProperty("java.class.path"),
                example,
                "--out=" + results,
                "--workers=" + workers,
                source.toAbsolutePath().toString())
            .inheritIO();
    long start = System.nanoTime();
    int exitCode = process.start().waitFor();
    if (exitCode != 0) {
      throw new IOException(example + " ended with exit code " + exitCode);
    }
    return (System.nanoTime() - start) / 1e9;
  }

  private static void requireSameTexts(Path expected, Path actual) throws IOException {
    try (Stream<Path> texts = Files.list(expected)) {
      for (Path text : texts.toList()) {
        if (Files.mismatch(text, actual.resolve(text.getFileName())) >= 0) {
          throw new IOException("the two runs differ in " + text.getFileName());
        }
      }
    }
  }
}
