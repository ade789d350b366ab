package dev.pumphouse.client.internal.session;

import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.util.DirectoryLock;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.common.util.Threads;
import io.grpc.Status;
import java.io.IOException;

/** Repeats a step of opening a session while another client holds the session or its directory. */
final class SessionWaiter {
  private static final long RETRY_INTERVAL_MILLIS = 200;

  @FunctionalInterface
  interface Step<T> {
    T run() throws IOException;
  }

  private final long maxWaitMillis;
  private final long startedAtMillis = Threads.getMonotonicMillis();

  SessionWaiter(long maxWaitMillis) {
    this.maxWaitMillis = maxWaitMillis;
  }

  <T> T retryWhileHeld(Step<T> step) throws IOException {
    while (true) {
      try {
        return step.run();
      } catch (DirectoryLock.InUseException | CoordinatorRpcException e) {
        if (maxWaitMillis == 0
            || (e instanceof CoordinatorRpcException
                && Status.fromThrowable(e).getCode() != Status.Code.ALREADY_EXISTS)) {
          throw e;
        }
        sleepOrThrow(e);
      }
    }
  }

  private void sleepOrThrow(Exception conflict) {
    long remainingMillis = maxWaitMillis - (Threads.getMonotonicMillis() - startedAtMillis);
    if (remainingMillis <= 0) {
      throw new PumphouseException(
          "waited " + Durations.format(maxWaitMillis) + ", but " + conflict.getMessage(), conflict);
    }
    try {
      Thread.sleep(Math.min(RETRY_INTERVAL_MILLIS, remainingMillis));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PumphouseException("interrupted while " + conflict.getMessage(), e);
    }
  }
}
