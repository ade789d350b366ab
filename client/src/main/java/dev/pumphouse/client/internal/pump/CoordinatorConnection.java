package dev.pumphouse.client.internal.pump;

import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.transport.ControlCall;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.ReconnectingStream;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ControlGrpc;
import dev.pumphouse.proto.SessionsGrpc;
import dev.pumphouse.proto.ToClientFrame;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A session's stream to the coordinator, and the unary calls that share the stream's channel. */
public final class CoordinatorConnection {
  private final SessionMonitor monitor;
  private @Nullable ChannelFactory channelFactory;
  private @Nullable ReconnectingStream<ClientFrame, ToClientFrame> stream;

  public CoordinatorConnection(SessionMonitor monitor) {
    this.monitor = monitor;
  }

  /** {@code channel} is an open channel to try first, if there is one. */
  public void open(
      ChannelFactory channelFactory, @Nullable ManagedChannel channel, Duration connectTimeout) {
    this.channelFactory = channelFactory;
    stream =
        new ReconnectingStream<>(
            channelFactory,
            SessionsGrpc.getAttachMethod(),
            Capabilities.REQUIRED_OF_COORDINATOR,
            monitor.core,
            monitor.lock);
    stream.open(channel, connectTimeout);
  }

  /** False for a session that a static initialiser created inside a worker. */
  public boolean wasOpened() {
    return stream != null;
  }

  public long getSessionId() {
    return monitor.core.getSessionId();
  }

  /** Like {@link #callWithRetry}, for one RPC of the control service, which acts once. */
  public <T> T callControl(Function<ControlGrpc.ControlBlockingStub, T> request) {
    ControlCall call = new ControlCall();
    try {
      return callWithRetry(channel -> request.apply(call.createStub(channel)));
    } catch (PumphouseException e) {
      if (e.getCause() instanceof CoordinatorRpcException rpcFailure) {
        CoordinatorRpcException explained = call.explainFailure(rpcFailure);
        throw new PumphouseException(explained.getMessage(), explained);
      }
      throw e;
    }
  }

  /** Makes a unary call, and retries while the coordinator is unreachable. */
  public <T> T callWithRetry(Function<Channel, T> call) {
    if (stream == null || monitor.hasEnded()) {
      throw monitor.createClosedError();
    }
    try {
      return stream.callWithRetry(call);
    } catch (CoordinatorRpcException e) {
      throw new PumphouseException(e.getMessage(), e);
    }
  }

  /** Like {@link #close}, and ends the connection's threads. The caller must not hold the lock. */
  public void closeAndReleaseThreads() {
    if (stream != null && channelFactory != null) {
      stream.close();
      stream.awaitShutdown();
      channelFactory.releaseThreads();
    }
  }

  public void close() {
    if (stream != null) {
      stream.close();
    }
  }
}
