package dev.pumphouse.dashboard;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.benmanes.caffeine.cache.CacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.TaskFilter;
import dev.pumphouse.proto.TaskPage;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Caches task searches, any of which may make the coordinator scan all its tasks. A new search runs
 * immediately. One thread refreshes the searches of open tabs sequentially, and after each idles
 * nine times as long as the refresh took. So refreshes use at most a tenth of the coordinator's
 * time.
 */
final class TaskSearchCache implements AutoCloseable {
  private static final int IDLE_FACTOR = 9;
  private static final Duration EXPIRY_AFTER_ACCESS = Duration.ofSeconds(5);

  private final ExecutorService refreshExecutor =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          SECONDS,
          // When the queue is full, the refresh is rejected and the next access retries.
          new ArrayBlockingQueue<>(QueryCache.MAX_ENTRIES),
          Threads.createFactory("dashboard-searches"));
  private final LoadingCache<TaskFilter, TaskPage> pages;

  /** Accessed only on the thread of {@link #refreshExecutor}. */
  private long idleUntilMillis;

  TaskSearchCache(Function<TaskFilter, TaskPage> search) {

    pages =
        Caffeine.newBuilder()
            .refreshAfterWrite(QueryCache.TIME_TO_LIVE)
            .expireAfterAccess(EXPIRY_AFTER_ACCESS)
            .maximumSize(QueryCache.MAX_ENTRIES)
            .build(
                new CacheLoader<TaskFilter, TaskPage>() {
                  @Override
                  public TaskPage load(TaskFilter filter) {
                    return search.apply(filter);
                  }

                  @Override
                  public CompletableFuture<TaskPage> asyncReload(
                      TaskFilter filter, TaskPage cachedPage, Executor unused) {
                    return CompletableFuture.supplyAsync(
                        () -> refreshPage(() -> load(filter), cachedPage), refreshExecutor);
                  }
                });
  }

  TaskPage getPage(TaskFilter filter) {
    return requireNonNull(pages.get(filter));
  }

  private TaskPage refreshPage(Supplier<TaskPage> search, TaskPage cachedPage) {
    try {
      Thread.sleep(Math.max(0, idleUntilMillis - Threads.getMonotonicMillis()));
      long start = Threads.getMonotonicMillis();
      TaskPage page = search.get();
      long end = Threads.getMonotonicMillis();
      idleUntilMillis = end + IDLE_FACTOR * (end - start);
      return page;
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
      return cachedPage;
    } catch (CoordinatorRpcException unavailable) {
      return cachedPage; // StatusPoller reports the outage.
    }
  }

  void invalidateAll() {
    pages.invalidateAll();
  }

  @Override
  public void close() {
    refreshExecutor.shutdownNow();
  }
}
