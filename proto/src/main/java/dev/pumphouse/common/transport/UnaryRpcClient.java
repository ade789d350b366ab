package dev.pumphouse.common.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.ControlGrpc;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes unary calls to the leader among a ticket's coordinators. It holds no session. */
public final class UnaryRpcClient implements AutoCloseable {
  private static final long RETRY_DELAY_MILLIS = 100;

  private final ChannelFactory channelFactory;
  private final Duration connectTimeout;
  private @Nullable ManagedChannel channel;

  /** Each call tries every address once, and then retries until {@code connectTimeout} elapses. */
  public UnaryRpcClient(ChannelFactory channelFactory, Duration connectTimeout) {
    this.channelFactory = channelFactory;
    this.connectTimeout = connectTimeout;
  }

  /** Throws {@link CoordinatorRpcException} if the call is rejected or no coordinator responds. */
  public <T> T call(Function<Channel, T> call) {
    long deadlineMillis = Threads.getMonotonicMillis() + connectTimeout.toMillis();
    boolean ticketRejected = false;
    int attemptCount = 0;
    while (true) {
      ManagedChannel current = getOrCreateChannel();
      try {
        return call.apply(current);
      } catch (StatusRuntimeException e) {
        if (e.getStatus().getCode() == Status.Code.UNAUTHENTICATED && !ticketRejected) {
          // The channel may be older than the ticket's file.
          ticketRejected = true;
          discardChannel(current);
          continue;
        }
        if (channelFactory.isPermanentFailure(e.getStatus())) {
          throw channelFactory.toException(e.getStatus());
        }
        discardChannel(current);
        if (++attemptCount % channelFactory.getAddressCount() == 0) {
          if (Threads.getMonotonicMillis() >= deadlineMillis
              || Thread.currentThread().isInterrupted()) {
            throw channelFactory.toException(e.getStatus());
          }
          LockSupport.parkNanos(MILLISECONDS.toNanos(RETRY_DELAY_MILLIS));
        }
      }
    }
  }

  /**
   * Calls {@code Control}, with a deadline so that an unresponsive address does not delay the
   * others. {@code call} must make one RPC.
   */
  public <T> T callControl(Function<ControlGrpc.ControlBlockingStub, T> call) {
    ControlCall controlCall = new ControlCall();
    try {
      return call(
          target -> call.apply(controlCall.createStub(target).withDeadlineAfter(10, SECONDS)));
    } catch (CoordinatorRpcException e) {
      throw controlCall.explainFailure(e);
    }
  }

  /** Transfers ownership of the last working channel, if any, to the caller. */
  public synchronized @Nullable ManagedChannel releaseChannel() {
    ManagedChannel released = channel;
    channel = null;
    return released;
  }

  private synchronized ManagedChannel getOrCreateChannel() {
    if (channel == null) {
      channel = channelFactory.createChannel();
    }
    return channel;
  }

  private synchronized void discardChannel(ManagedChannel discarded) {
    discarded.shutdownNow();
    if (discarded.equals(channel)) {
      channel = null;
    }
  }

  @Override
  public synchronized void close() {
    if (channel != null) {
      discardChannel(channel);
    }
    NetworkThreads.clearThreadLocals();
  }
}
