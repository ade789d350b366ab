package dev.pumphouse.coordinator.loop;

import dev.pumphouse.common.util.Threads;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.store.BlobStore;
import dev.pumphouse.coordinator.store.Journal;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** Writes snapshots and collects unused code on a background thread, one job at a time. */
final class StoreMaintenance implements AutoCloseable {
  private static final long IDLE_MILLIS = 2000;
  private static final long COLLECTION_INTERVAL_MILLIS = 60_000;
  private static final long UNUSED_CODE_RETENTION_MILLIS = 10 * 60_000;

  private final Journal journal;
  private final BlobStore blobStore;
  private final Consumer<Throwable> onFailure;
  private final ExecutorService executor =
      Executors.newSingleThreadExecutor(Threads.createFactory("store"));
  private volatile boolean busy;

  private long lastCollectionAtMillis = Threads.getMonotonicMillis();

  StoreMaintenance(Journal journal, BlobStore blobStore, Consumer<Throwable> onFailure) {
    this.journal = journal;
    this.blobStore = blobStore;
    this.onFailure = onFailure;
  }

  /** Must be called between event loop iterations. */
  void startDueJob(CoordinatorCore core, long nowMillis, long lastChangeAtMillis) {
    if (!busy) {
      findDueJob(core, nowMillis, nowMillis - lastChangeAtMillis >= IDLE_MILLIS)
          .ifPresent(this::startJob);
    }
  }

  private Optional<Runnable> findDueJob(CoordinatorCore core, long nowMillis, boolean idle) {
    if (nowMillis - lastCollectionAtMillis < COLLECTION_INTERVAL_MILLIS) {
      return journal.planCompaction(core.getEstimatedBytes(), idle, core::takeSnapshot);
    }
    lastCollectionAtMillis = nowMillis;
    Set<String> jarsInUse = core.listJarsInUse();
    return Optional.of(
        () ->
            blobStore.collectJars(
                jarsInUse, System.currentTimeMillis() - UNUSED_CODE_RETENTION_MILLIS));
  }

  private void startJob(Runnable job) {
    busy = true;
    executor.execute(
        () -> {
          try {
            job.run();
            busy = false;
          } catch (RuntimeException | Error failure) {
            onFailure.accept(failure);
          }
        });
  }

  @Override
  public void close() {
    executor.shutdownNow();
  }
}
