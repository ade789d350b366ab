package dev.pumphouse.agent.tuning;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates CDS archives in the background, one at a time. Thread-safe. */
final class Archiver implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Archiver.class);
  private static final int MAX_JOB_COUNT = 8;

  @FunctionalInterface
  interface Job {
    /** {@code directory} is the job's own, and is deleted afterwards. */
    void run(Path directory) throws IOException;
  }

  private record OfferedJob(boolean urgent, Future<?> future) {}

  private final Path workDirectory;
  private final Duration startDelay;
  private final List<OfferedJob> jobs = new ArrayList<>();
  private final ExecutorService executor =
      new ThreadPoolExecutor(
          0,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Threads.createFactory("archiver"));

  /** {@code startDelay} applies to the jobs that are not urgent. */
  Archiver(Path workDirectory, Duration startDelay) {
    this.startDelay = startDelay;
    this.workDirectory = workDirectory;
  }

  /**
   * An urgent job cancels the jobs that are not, and is dropped while another urgent job has not
   * ended. Any other job is delayed, and is dropped if too many are waiting.
   */
  synchronized void offerJob(boolean urgent, Job job) {
    jobs.removeIf(other -> other.future().isDone());
    if (executor.isShutdown()
        || (urgent ? jobs.stream().anyMatch(OfferedJob::urgent) : jobs.size() >= MAX_JOB_COUNT)) {
      return;
    }
    if (urgent) {
      jobs.forEach(other -> other.future().cancel(/* mayInterruptIfRunning= */ true));
    }
    try {
      long delayMillis = urgent ? 0 : startDelay.toMillis();
      jobs.add(new OfferedJob(urgent, executor.submit(() -> runJob(job, delayMillis))));
    } catch (OutOfMemoryError threadLimit) {
      LOG.debug("Cannot start a thread to create a CDS archive", threadLimit);
    }
  }

  private void runJob(Job job, long delayMillis) {
    try {
      Thread.sleep(delayMillis);
      Path directory = Files.createTempDirectory(workDirectory, "archiver");
      try {
        job.run(directory);
      } finally {
        FileOperations.deleteTree(directory);
      }
    } catch (IOException | RuntimeException e) {
      LOG.debug("Workers will start without a new CDS archive", e);
    } catch (InterruptedException cancelled) {
      // The job has been cancelled before it started.
    }
  }

  /** Cancels all jobs, and waits until their processes have been killed and their files deleted. */
  @Override
  public synchronized void close() {
    executor.shutdownNow();
    Uninterruptibles.awaitTerminationUninterruptibly(executor);
  }
}
