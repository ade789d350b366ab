package dev.pumphouse.dashboard;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.UnaryRpcClient;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.dashboard.view.Charts;
import dev.pumphouse.dashboard.view.TimeRange;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.EmptyMessage;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** Polls the cluster's status once a second, even if no page is open, and keeps its history. */
final class StatusPoller implements AutoCloseable {
  private static final long PERIOD_MILLIS = 1000;

  /**
   * Shorter than the RPC deadline, so that a hung coordinator is reported long before the call
   * fails.
   */
  private static final long RESPONSE_TIMEOUT_MILLIS = 5000;

  private final UnaryRpcClient rpcClient;
  private final StatusHistory history = new StatusHistory();
  private final ScheduledExecutorService scheduler =
      Executors.newSingleThreadScheduledExecutor(Threads.createFactory("dashboard-poller"));

  private ClusterStatus status;
  private long lastResponseAtMillis = Threads.getMonotonicMillis();
  private @Nullable String failure;

  StatusPoller(UnaryRpcClient rpcClient, ClusterStatus initialStatus) {
    this.rpcClient = rpcClient;
    this.status = initialStatus;
  }

  void start() {
    var unused = scheduler.scheduleWithFixedDelay(this::pollStatus, 0, PERIOD_MILLIS, MILLISECONDS);
  }

  private void pollStatus() {
    try {
      recordResponse(
          rpcClient.callControl(control -> control.getStatus(EmptyMessage.getDefaultInstance())));
    } catch (CoordinatorRpcException e) {
      recordFailure(e);
    }
  }

  private synchronized void recordResponse(ClusterStatus next) {
    if (failure == null) {
      history.addInterval(status, next);
    }
    status = next;
    lastResponseAtMillis = Threads.getMonotonicMillis();
    failure = null;
  }

  private synchronized void recordFailure(CoordinatorRpcException reason) {
    failure = reason.getMessage();
  }

  /** Returns the last status received. */
  synchronized ClusterStatus getLastStatus() {
    return status;
  }

  /**
   * Estimates the time on the coordinator's clock, the source of every timestamp that pages show.
   */
  synchronized long getCoordinatorTimeMillis() {
    return status.getNow() + Threads.getMonotonicMillis() - lastResponseAtMillis;
  }

  /**
   * Returns why the coordinator is unavailable, or empty if it is available.
   *
   * @param target the coordinator's location, as a phrase that completes "the coordinator ..."
   */
  synchronized Optional<String> getUnavailableReason(String target) {
    if (failure == null
        && Threads.getMonotonicMillis() - lastResponseAtMillis > RESPONSE_TIMEOUT_MILLIS) {
      return Optional.of("the coordinator " + target + " does not answer");
    }
    return Optional.ofNullable(failure);
  }

  synchronized Charts buildCharts(TimeRange range) {
    return new Charts(range, history.computeSamples(range, status.getNow()));
  }

  @Override
  public void close() {
    scheduler.shutdownNow();
  }
}
