package dev.pumphouse.bench.trials;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.testkit.UploadClient;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import javax.imageio.ImageIO;

/**
 * Measures the example service's latency for valid uploads: with no faults, and while 5% of the
 * requests hang or crash their workers.
 */
public final class UploadTrial {
  private static final int CONCURRENCY = 8;
  private static final int REQUEST_COUNT = 500;
  private static final int FAULT_INTERVAL = 20;
  private static final int MAX_P99_RATIO = 2;

  /** For the warm workers to start, and later for their CDS archive, which needs an idle core. */
  private static final long PAUSE_MILLIS = 8000;

  private record Fault(String keyword, int expectedStatus) {
    static final Fault HANG = new Fault("hang", 504);
    static final Fault SPIN = new Fault("spin", 504);
    static final Fault CRASH = new Fault("crash", 500);
  }

  private final UploadClient client;
  private final byte[] image = createImage();

  private UploadTrial(UploadClient client) throws IOException {
    this.client = client;
  }

  public static void run() throws IOException, InterruptedException {
    try (Testbed testbed = new Testbed()) {
      Path log = testbed.directory.resolve("service.log");
      Process service =
          new ProcessBuilder(
                  Testbed.ROOT.resolve("bin/example").toString(),
                  "uploads",
                  "--server.port=0",
                  "--pumphouse.ticket=")
              .redirectOutput(log.toFile())
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      try {
        new UploadTrial(awaitService(service, log)).compareLatencies();
      } finally {
        service.destroy();
        service.waitFor();
      }
    }
  }

  private static UploadClient awaitService(Process service, Path log) throws IOException {
    while (true) {
      String text = new String(Files.readAllBytes(log), UTF_8);
      Optional<UploadClient> client = UploadClient.fromServiceLog(text);
      if (client.isPresent()) {
        return client.get();
      }
      Checks.checkState(service.isAlive(), "the service exited during start-up: " + text);
      Timing.sleepMillis(100);
    }
  }

  private void compareLatencies() throws InterruptedException {
    Timing.sleepMillis(PAUSE_MILLIS);
    var unused = measureP99Nanos("warm-up", REQUEST_COUNT / 3, List.of(Fault.HANG, Fault.CRASH));
    Timing.sleepMillis(PAUSE_MILLIS);
    double baselineNanos = (double) measureP99Nanos("no faults", REQUEST_COUNT, List.of());
    double ratio =
        measureP99Nanos("5% hang or crash", REQUEST_COUNT, List.of(Fault.HANG, Fault.CRASH))
            / baselineNanos;
    double spinRatio =
        measureP99Nanos("5% spin or crash", REQUEST_COUNT, List.of(Fault.SPIN, Fault.CRASH))
            / baselineNanos;
    System.out.printf(
        "uploads: p99 is %.2fx that with no faults, and %.2fx if hung workers spin%n",
        ratio, spinRatio);
    Checks.checkState(ratio <= MAX_P99_RATIO, "the ratio of p99s exceeds " + MAX_P99_RATIO);
  }

  /**
   * Injects {@code faultCycle}'s faults in turn. A faulty upload is in addition to the valid ones
   * in flight, so it does not lower the load.
   */
  private long measureP99Nanos(String label, int requestCount, List<Fault> faultCycle)
      throws InterruptedException {
    Semaphore permits = new Semaphore(CONCURRENCY);
    List<CompletableFuture<Long>> latencies = new ArrayList<>();
    List<CompletableFuture<Void>> faults = new ArrayList<>();
    long startNanos = System.nanoTime();
    for (int index = 0; index < requestCount; index++) {
      if (!faultCycle.isEmpty() && index % FAULT_INTERVAL == 0) {
        Fault fault = faultCycle.get(faults.size() % faultCycle.size());
        faults.add(uploadExpecting(fault.keyword().getBytes(UTF_8), fault.expectedStatus()));
      } else {
        permits.acquire();
        long sentNanos = System.nanoTime();
        latencies.add(
            uploadExpecting(image, 200)
                .thenApply(done -> System.nanoTime() - sentNanos)
                .whenComplete((nanos, failure) -> permits.release()));
      }
    }
    List<Long> nanos = latencies.stream().map(CompletableFuture::join).toList();
    double rate = nanos.size() / Timing.getSecondsSince(startNanos);
    faults.forEach(CompletableFuture::join);
    long p99Nanos = Timing.getPercentile(nanos.stream().mapToLong(Long::longValue), 99);
    System.out.printf(
        "uploads, %s: all %d valid uploads succeeded, %.1f/s; p50 %.0f ms, p99 %.0f ms%n",
        label,
        nanos.size(),
        rate,
        Timing.getPercentile(nanos.stream().mapToLong(Long::longValue), 50) / 1e6,
        p99Nanos / 1e6);
    return p99Nanos;
  }

  private CompletableFuture<Void> uploadExpecting(byte[] content, int expectedStatus) {
    return client
        .uploadFile(content)
        .thenAccept(
            response ->
                Checks.checkState(
                    response.statusCode() == expectedStatus,
                    "an upload got status " + response.statusCode() + ", not " + expectedStatus));
  }

  /** Returns a JPEG of 3 megapixels: a gradient, with noise to give it a photograph's size. */
  private static byte[] createImage() throws IOException {
    BufferedImage image = new BufferedImage(2048, 1536, BufferedImage.TYPE_INT_RGB);
    Random noise = new Random(1);
    for (int y = 0; y < image.getHeight(); y++) {
      for (int x = 0; x < image.getWidth(); x++) {
        image.setRGB(x, y, ((x / 10) << 16 | (y / 8) << 8 | 100) + noise.nextInt(24) * 0x010101);
      }
    }
    ByteArrayOutputStream jpeg = new ByteArrayOutputStream();
    ImageIO.write(image, "jpeg", jpeg);
    return jpeg.toByteArray();
  }
}
