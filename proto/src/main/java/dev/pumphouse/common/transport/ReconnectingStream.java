package dev.pumphouse.common.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.LeaseSettings;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientStreamTracer;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one stream to the coordinator open. Reconnects on a new channel when the stream fails or
 * times out: gRPC's own backoff and keepalive are both too slow for a lease.
 */
public final class ReconnectingStream<O, I> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ReconnectingStream.class);
  private static final long WELCOME_TIMEOUT_MILLIS = 5000;

  /**
   * A frozen leader still accepts connections. For {@link #SUSPICION_MILLIS} after it went silent
   * it gets this timeout, so that it does not keep a peer from the standby that is taking over.
   */
  private static final long SUSPECT_WELCOME_TIMEOUT_MILLIS = 500;

  private static final long SUSPICION_MILLIS = 10_000;
  private static final long MAX_LIVENESS_CHECK_MILLIS = 1000;
  private static final long STABLE_STREAM_MILLIS = 1000;

  /** How long a peer whose ticket has been rotated waits for its file to be replaced. */
  private static final long NEW_TICKET_TIMEOUT_MILLIS = 600_000;

  private final ChannelFactory channelFactory;
  private final MethodDescriptor<O, I> method;
  private final List<String> requiredCapabilities;
  private final StreamHandler<O, I> handler;
  private final ReentrantLock lock;
  private final Thread thread;
  private final CompletableFuture<Void> firstWelcome = new CompletableFuture<>();
  private volatile @Nullable ManagedChannel channel;
  private volatile boolean closed;
  private volatile boolean connected;
  private volatile long connectDeadlineMillis;

  /** The stream fails permanently if a coordinator lacks any of {@code requiredCapabilities}. */
  public ReconnectingStream(
      ChannelFactory channelFactory,
      MethodDescriptor<O, I> method,
      List<String> requiredCapabilities,
      StreamHandler<O, I> handler,
      ReentrantLock lock) {
    this.channelFactory = channelFactory;
    this.method = method;
    this.requiredCapabilities = requiredCapabilities;
    this.handler = handler;
    this.lock = lock;
    this.thread = Threads.createFactory("connection").newThread(this::runConnectionThread);
  }

  /**
   * Waits for the first welcome. After that, the stream reconnects without a time limit.
   *
   * @param initialChannel a working channel, of which this stream takes ownership, or null
   * @throws CoordinatorRpcException if the stream is rejected, or no welcome arrives within {@code
   *     connectTimeout}
   */
  public void open(@Nullable ManagedChannel initialChannel, Duration connectTimeout) {
    channel = initialChannel;
    connectDeadlineMillis = Threads.getMonotonicMillis() + connectTimeout.toMillis();
    thread.start();
    try {
      firstWelcome.join();
    } catch (CompletionException e) {
      throw (CoordinatorRpcException) requireNonNull(e.getCause());
    }
  }

  /**
   * Runs {@code call} on the stream's channel, and retries while the coordinator is unreachable.
   */
  public <T> T callWithRetry(Function<Channel, T> call) {
    Backoff backoff = new Backoff();
    while (true) {
      ManagedChannel current = channel;
      try {
        if (current != null) {
          return call.apply(current);
        }
      } catch (StatusRuntimeException e) {
        // A rejected ticket also fails the stream, which decides how long to wait for a new one.
        if (!isTicketRejected(e.getStatus()) && channelFactory.isPermanentFailure(e.getStatus())) {
          throw channelFactory.toException(e.getStatus());
        }
      }
      if (closed || !trySleep(backoff.nextDelayMillis())) {
        throw new CoordinatorRpcException(
            closed
                ? "the connection to the coordinator is closed"
                : "interrupted while retrying a call to the coordinator",
            null);
      }
    }
  }

  /** Whether a coordinator has welcomed the stream that is open now. */
  public boolean isConnected() {
    return connected;
  }

  /** If there may be a standby, it has taken over from a silent leader after four heartbeats. */
  private long getSilenceTimeoutMillis(LeaseSettings settings) {
    return Math.min(
        settings.getLeaseMillis() / 3,
        channelFactory.getAddressCount() > 1 ? 4 * settings.getHeartbeatMillis() : Long.MAX_VALUE);
  }

  private static boolean isTicketRejected(Status status) {
    return status.getCode() == Status.Code.UNAUTHENTICATED;
  }

  private void runConnectionThread() {
    try {
      reconnectUntilClosed();
    } catch (RuntimeException | Error e) {
      failPermanently(
          e instanceof CoordinatorRpcException rpcFailure
              ? rpcFailure
              : new CoordinatorRpcException("the connection to the coordinator failed: " + e, e));
    }
  }

  private void reconnectUntilClosed() {
    Backoff backoff = new Backoff();
    long rejectedAtMillis = 0;
    int silentAttemptCount = 0;
    long suspicionEndMillis = 0;
    for (int attemptCount = 1; !closed; attemptCount++) {
      int addressCount = channelFactory.getAddressCount();
      boolean suspect =
          addressCount > 1
              && (attemptCount - silentAttemptCount) % addressCount == 0
              && Threads.getMonotonicMillis() < suspicionEndMillis;
      ConnectionAttempt attempt =
          new ConnectionAttempt(suspect ? SUSPECT_WELCOME_TIMEOUT_MILLIS : WELCOME_TIMEOUT_MILLIS);
      Status status = attempt.runStream();
      if (closed) {
        return;
      }
      long now = Threads.getMonotonicMillis();
      boolean triedAllAddresses = attemptCount % channelFactory.getAddressCount() == 0;
      if (attempt.leaseSettings != null) {
        rejectedAtMillis = 0;
        silentAttemptCount = attemptCount;
        suspicionEndMillis = attempt.timedOut ? now + SUSPICION_MILLIS : 0;
        // A stream that breaks as soon as it is welcomed must not cause a busy loop.
        backoff = now - attempt.startedAtMillis >= STABLE_STREAM_MILLIS ? new Backoff() : backoff;
      }
      if (isTicketRejected(status) && firstWelcome.isDone()) {
        if (rejectedAtMillis == 0) {
          rejectedAtMillis = now;
          LOG.warn(
              "Waiting up to {} for a new ticket in the same file: {}",
              Durations.format(NEW_TICKET_TIMEOUT_MILLIS),
              status.getDescription());
        } else if (now - rejectedAtMillis >= NEW_TICKET_TIMEOUT_MILLIS) {
          throw channelFactory.toException(status);
        }
      } else if (channelFactory.isPermanentFailure(status)
          || (!firstWelcome.isDone() && triedAllAddresses && now >= connectDeadlineMillis)) {
        throw channelFactory.toException(status);
      } else if (attempt.leaseSettings != null) {
        LOG.warn(
            "Lost the coordinator, reconnecting: {}",
            channelFactory.toException(status).getMessage());
      }
      if (attempt.leaseSettings != null || triedAllAddresses) {
        var unused = trySleep(backoff.nextDelayMillis());
      }
    }
  }

  private void failPermanently(CoordinatorRpcException reason) {
    closed = true;
    if (!firstWelcome.completeExceptionally(reason)) {
      runLocked(() -> handler.onConnectionFailed(reason));
    }
  }

  private void runLocked(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }

  /** Returns false if the thread was interrupted. */
  private static boolean trySleep(long millis) {
    try {
      Thread.sleep(millis);
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  @Override
  public void close() {
    closed = true;
    firstWelcome.completeExceptionally(
        new CoordinatorRpcException("the connection to the coordinator is closed", null));
    thread.interrupt();
  }

  /** Waits until a closed stream has shut down its channel. The caller must not hold the lock. */
  public void awaitShutdown() {
    Uninterruptibles.joinUninterruptibly(thread, WELCOME_TIMEOUT_MILLIS, MILLISECONDS);
  }

  /** One connection attempt: a channel, and a stream on it. */
  private final class ConnectionAttempt extends ClientCall.Listener<I> {
    private final CompletableFuture<Status> closeStatus = new CompletableFuture<>();
    private final long startedAtMillis = Threads.getMonotonicMillis();
    private volatile long lastReceivedAtMillis = startedAtMillis;
    private volatile @Nullable LeaseSettings leaseSettings;
    private final long welcomeTimeoutMillis;
    private boolean active = true;
    private boolean timedOut;

    ConnectionAttempt(long welcomeTimeoutMillis) {
      this.welcomeTimeoutMillis = welcomeTimeoutMillis;
    }

    Status runStream() {
      ManagedChannel existingChannel = channel;
      ManagedChannel attemptChannel =
          existingChannel != null ? existingChannel : channelFactory.createChannel();
      channel = attemptChannel;
      ClientCall<O, I> call =
          attemptChannel.newCall(
              method, CallOptions.DEFAULT.withStreamTracerFactory(new InboundActivityTracer()));
      try {
        runLocked(
            () -> {
              call.start(this, new Metadata());
              call.request(Integer.MAX_VALUE);
              handler.onStreamOpened(call::sendMessage);
            });
        return awaitClose();
      } finally {
        channel = null;
        runLocked(
            () -> {
              active = false;
              connected = false;
              handler.onStreamClosed();
            });
        attemptChannel.shutdownNow();
      }
    }

    private Status awaitClose() {
      while (true) {
        LeaseSettings settings = leaseSettings;
        long timeoutMillis =
            settings == null ? welcomeTimeoutMillis : getSilenceTimeoutMillis(settings);
        long checkIntervalMillis =
            timeoutMillis == 0
                ? Long.MAX_VALUE
                : Math.min(timeoutMillis / 4, MAX_LIVENESS_CHECK_MILLIS);
        long waitStartMillis = Threads.getMonotonicMillis();
        try {
          return closeStatus.get(checkIntervalMillis, MILLISECONDS);
        } catch (TimeoutException e) {
          long now = Threads.getMonotonicMillis();
          if (now - waitStartMillis > 2 * checkIntervalMillis) {
            lastReceivedAtMillis = now; // This process was suspended, so the timeout is invalid.
          } else if (Objects.equals(settings, leaseSettings)
              && now - lastReceivedAtMillis > timeoutMillis) {
            timedOut = true;
            return Status.UNAVAILABLE.withDescription(
                "no response for " + Durations.format(timeoutMillis));
          }
        } catch (InterruptedException | ExecutionException e) {
          return Status.CANCELLED;
        }
      }
    }

    @Override
    public void onMessage(I frame) {
      lastReceivedAtMillis = Threads.getMonotonicMillis();
      LeaseSettings newSettings = null;
      lock.lock();
      try {
        if (active) {
          handler.onFrame(frame);
          newSettings = leaseSettings == null ? handler.getLeaseSettings() : null;
          if (newSettings != null) {
            connected = true;
          }
        }
      } catch (RuntimeException failure) {
        LOG.error("Cannot handle a frame from the coordinator", failure);
        closeStatus.complete(
            Status.FAILED_PRECONDITION.withDescription("internal error: " + failure));
      } finally {
        lock.unlock();
      }
      if (newSettings != null) {
        List<String> missing =
            Capabilities.listMissing(requiredCapabilities, newSettings.getCapabilitiesList());
        if (!missing.isEmpty()) {
          closeStatus.complete(
              Status.FAILED_PRECONDITION.withDescription(
                  "the coordinator "
                      + channelFactory.describeTarget()
                      + " lacks the capabilities "
                      + String.join(", ", missing)
                      + ": upgrade it before its clients"));
          return;
        }
        leaseSettings = newSettings;
        channelFactory.addAddresses(newSettings.getAddressesList());
        if (!firstWelcome.complete(null)) {
          LOG.info("Reconnected to the coordinator");
        }
      }
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      closeStatus.complete(
          status.isOk()
              ? Status.UNAVAILABLE.withDescription("the coordinator closed the stream")
              : status);
    }

    /** Counts a partially received frame as activity, so that a large one causes no timeout. */
    private final class InboundActivityTracer extends ClientStreamTracer.Factory {
      @Override
      public ClientStreamTracer newClientStreamTracer(
          ClientStreamTracer.StreamInfo info, Metadata headers) {
        return new ClientStreamTracer() {
          @Override
          public void inboundWireSize(long bytes) {
            lastReceivedAtMillis = Threads.getMonotonicMillis();
          }
        };
      }
    }
  }
}
