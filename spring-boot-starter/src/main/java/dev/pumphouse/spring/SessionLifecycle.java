package dev.pumphouse.spring;

import dev.pumphouse.client.ConnectionState;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.Stats;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.util.CustomizableThreadCreator;
import org.springframework.util.StringUtils;

/**
 * Ties a session to the application context. The pump starts once every bean has registered its
 * handlers, and shutdown waits for tasks while the beans that those handlers use still exist.
 */
final class SessionLifecycle implements SmartLifecycle, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SessionLifecycle.class);

  /** Below that of web servers, executors and message listeners, which submit tasks. */
  private static final int PHASE = -1024;

  private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

  private final Pumphouse house;
  private final boolean isNamedSession;
  private final Duration shutdownTimeout;
  private final ExecutorService pumpExecutor;
  private volatile boolean running;

  SessionLifecycle(Pumphouse house, PumphouseProperties properties) {
    this.house = house;
    isNamedSession = StringUtils.hasLength(properties.session());
    shutdownTimeout = properties.shutdownTimeout();
    CustomizableThreadCreator threads = new CustomizableThreadCreator("pumphouse-pump-");
    threads.setDaemon(true);
    pumpExecutor = Executors.newSingleThreadExecutor(threads::createThread);
  }

  Pumphouse getPumphouse() {
    return house;
  }

  @Override
  public void start() {
    house.attach(pumpExecutor);
    running = true;
  }

  @Override
  public void stop() {
    running = false;
    try {
      if (house.getConnectionState() != ConnectionState.CLOSED && !awaitTasks()) {
        Stats stats = house.stats();
        LOG.warn(
            "{} tasks have not ended within pumphouse.shutdown-timeout ({} ms)",
            stats.queued() + stats.running(),
            shutdownTimeout.toMillis());
      }
    } catch (PumphouseException e) {
      LOG.warn("Cannot wait for the session's tasks: {}", e.getMessage());
    }
  }

  /** A named session keeps its queued and delayed tasks, so only running ones are waited for. */
  private boolean awaitTasks() {
    if (!isNamedSession) {
      return house.awaitAll(shutdownTimeout);
    }
    long startNanos = System.nanoTime();
    while (!house.awaitAll(POLL_INTERVAL) && house.stats().running() > 0) {
      if (Duration.ofNanos(System.nanoTime() - startNanos).compareTo(shutdownTimeout) >= 0) {
        return false;
      }
    }
    return true;
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }

  @Override
  public void close() {
    try {
      house.close();
    } finally {
      pumpExecutor.shutdown();
    }
  }
}
