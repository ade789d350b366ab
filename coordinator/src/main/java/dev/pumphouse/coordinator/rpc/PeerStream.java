package dev.pumphouse.coordinator.rpc;

import com.google.protobuf.MessageLite;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.loop.EventLoop;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.ArrayDeque;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * The stream of a client or an agent. It posts inbound frames to the event loop, and queues
 * outbound frames until flow control permits them.
 */
final class PeerStream<I extends MessageLite, O extends MessageLite>
    implements StreamObserver<I>, FrameSink<O> {
  /** Passes an inbound frame to the core. */
  @FunctionalInterface
  interface FrameHandler<I, O> {
    void handleFrame(CoordinatorCore core, FrameSink<O> sender, I frame);
  }

  private static final int FRAMES_PER_REQUEST = 8;
  private static final long CONGESTED_BYTES = 8 << 20;

  private final EventLoop loop;
  private final ServerCallStreamObserver<O> out;
  private final FrameHandler<I, O> frameHandler;
  private final BiConsumer<CoordinatorCore, FrameSink<O>> onClosed;
  private final Consumer<RequestRejectedException> stopListener = this::close;

  // These three fields are accessed only within an event loop iteration.
  private final ArrayDeque<O> pendingFrames = new ArrayDeque<>();
  private long pendingBytes;
  private long handledFrameCount;

  private volatile boolean awaitingReady;
  private volatile boolean closed;

  PeerStream(
      EventLoop loop,
      StreamObserver<O> responses,
      FrameHandler<I, O> frameHandler,
      BiConsumer<CoordinatorCore, FrameSink<O>> onClosed) {
    this.loop = loop;
    this.out = (ServerCallStreamObserver<O>) responses;
    this.frameHandler = frameHandler;
    this.onClosed = onClosed;
    out.disableAutoRequest();
    out.setOnReadyThreshold(Protocol.FRAME_BYTES);
    out.setOnCancelHandler(() -> closed = true);
    out.setOnReadyHandler(
        () -> {
          if (awaitingReady) {
            loop.postEvent(core -> sendPendingFrames());
          }
        });
    out.request(2 * FRAMES_PER_REQUEST);
    loop.addStopListener(stopListener);
  }

  @Override
  public void onNext(I frame) {
    loop.postEvent(
        core -> {
          frameHandler.handleFrame(core, this, frame);
          if (++handledFrameCount % FRAMES_PER_REQUEST == 0) {
            out.request(FRAMES_PER_REQUEST);
          }
        });
  }

  @Override
  public void onError(Throwable cause) {
    loop.removeStopListener(stopListener);
    loop.postEvent(core -> onClosed.accept(core, this));
  }

  @Override
  public void onCompleted() {
    loop.postEvent(
        core -> {
          onClosed.accept(core, this);
          close(
              new RequestRejectedException(
                  RequestRejectedException.Kind.TRY_AGAIN, "the peer closed its stream"));
        });
  }

  @Override
  public void send(O frame) {
    pendingFrames.add(frame);
    pendingBytes += frame.getSerializedSize();
    sendPendingFrames();
  }

  private void sendPendingFrames() {
    awaitingReady = true; // Set before the check, so that no ready signal is missed.
    while (!pendingFrames.isEmpty() && !closed && out.isReady()) {
      O frame = pendingFrames.remove();
      pendingBytes -= frame.getSerializedSize();
      out.onNext(frame);
    }
    awaitingReady = !pendingFrames.isEmpty();
  }

  @Override
  public boolean isCongested() {
    return pendingBytes > CONGESTED_BYTES;
  }

  @Override
  public long getPendingBytes() {
    return pendingBytes;
  }

  @Override
  public void close(RequestRejectedException reason) {
    loop.removeStopListener(stopListener);
    if (!closed) {
      closed = true;
      RpcErrors.failCall(out, reason);
      // gRPC refers to this object until the peer has read the status.
      loop.postEvent(core -> pendingFrames.clear());
    }
  }
}
