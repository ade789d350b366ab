package dev.pumphouse.bench.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonParser;
import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.common.util.Threads;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Measures the baselines that Pumphouse is compared with. Each driver installs and isolates its
 * peer.
 */
final class BaselineMeasurements {

  private BaselineMeasurements() {}

  static double measureJvmPeer(String peer, String workload)
      throws IOException, InterruptedException {
    return runDriver("value", "jvm", peer, workload);
  }

  static double measurePythonPeer(String peer, String workload)
      throws IOException, InterruptedException {
    return runDriver("value", "python", peer, workload);
  }

  static double runDriver(String resultField, String driver, String peer, String workload)
      throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(
            Testbed.ROOT.resolve("bench/peers/" + driver + "/run").toString(), peer, workload);
    builder.environment().put("BENCH_LIMIT", "60");
    if (Boolean.getBoolean(Timing.QUICK_PROPERTY)) {
      builder
          .environment()
          .put("BENCH_OPTS", "-Dbench.warmup=" + (workload.equals("throughput") ? 6 : 4));
    }
    String report = Testbed.runAndReadOutput(builder);
    return JsonParser.parseString(report.substring(report.lastIndexOf('\n') + 1))
        .getAsJsonObject()
        .get(resultField)
        .getAsDouble();
  }

  /** Does nothing. */
  public static final class EmptyMain {
    private EmptyMain() {}

    public static void main(String[] args) {}
  }

  private static void startEmptyJvm() {
    try {
      Testbed.runAndReadOutput(
          new ProcessBuilder(
              Testbed.JAVA,
              "-cp",
              Testbed.ROOT.resolve("bench/target/classes").toString(),
              EmptyMain.class.getName()));
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns JVM starts per second, with one concurrent start for each slot. */
  static double measureEmptyJvmRate() {
    List<CompletableFuture<Double>> starters =
        Stream.generate(
                () ->
                    CompletableFuture.supplyAsync(
                        () -> Timing.measureRate(1, BaselineMeasurements::startEmptyJvm),
                        job -> Threads.start("starter", job)))
            .limit(Testbed.SLOTS)
            .toList();
    return starters.stream().mapToDouble(CompletableFuture::join).sum();
  }

  static double measureEmptyJvmMillis() {
    return Timing.measureMedianMicros(1, BaselineMeasurements::startEmptyJvm) / 1e3;
  }

  /**
   * Returns scripts compiled per second, by a warm compiler that keeps its files open. No script
   * runs.
   */
  static double measureCompilerRate() throws IOException {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    AtomicInteger scripts = new AtomicInteger();
    try (Testbed testbed = new Testbed();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, UTF_8)) {
      List<String> options =
          List.of(
              "-proc:none",
              "-cp",
              testbed.directory.toString(),
              "-d",
              testbed.directory.toString());
      return Timing.measureRate(
          10,
          () -> {
            JavaFileObject source =
                new SimpleJavaFileObject(
                    URI.create("script:///Script.java"), JavaFileObject.Kind.SOURCE) {
                  @Override
                  public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                    return "class Script { Object run() { "
                        + Workload.generateScript(scripts.get())
                        + " } }";
                  }
                };
            scripts.incrementAndGet();
            Checks.checkState(
                compiler.getTask(null, files, null, options, null, List.of(source)).call(),
                "a script does not compile");
          });
    }
  }
}
