package dev.pumphouse.coordinator.rpc;

import com.google.protobuf.MessageLite;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.util.FileOwnership;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.loop.EventLoop;
import dev.pumphouse.proto.AgentFrame;
import dev.pumphouse.proto.AgentsGrpc;
import dev.pumphouse.proto.BlobsGrpc;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.SessionsGrpc;
import dev.pumphouse.proto.ToAgentFrame;
import dev.pumphouse.proto.ToClientFrame;
import io.grpc.Metadata;
import io.grpc.ServerBuilder;
import io.grpc.ServerCall;
import io.grpc.ServerCallExecutorSupplier;
import io.grpc.stub.StreamObserver;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The coordinator's gRPC services, for any transport. They reject calls unless a loop is set. */
public final class GrpcServices implements Closeable {
  private final ExecutorService blobExecutor =
      Executors.newCachedThreadPool(Threads.createFactory("blobs"));
  private final Path uploadDirectory;
  private volatile @Nullable EventLoop loop;

  /** The caller must have locked {@code dataDirectory}, in which uploads are buffered. */
  public GrpcServices(Path dataDirectory) throws IOException {
    uploadDirectory = FileOwnership.claimDirectory(dataDirectory.resolve("uploads"));
    // Interrupted uploads leave these files.
    FileOwnership.deleteMatching(uploadDirectory, BlobService.UPLOAD_NAME_REGEX);
  }

  /** While {@code leaderLoop} is null, every call fails with UNAVAILABLE. */
  public void setEventLoop(@Nullable EventLoop leaderLoop) {
    loop = leaderLoop;
  }

  public void registerServices(ServerBuilder<?> server) {
    server
        .addService(new SessionsService())
        .addService(new AgentsService())
        .addService(new ControlService(this::requireEventLoop).bindWithCallIds())
        .addService(new BlobService(() -> requireEventLoop().getBlobStore(), uploadDirectory))
        .maxInboundMessageSize(Protocol.MAX_MESSAGE_BYTES)
        // Most calls only post an event to the loop, which does not justify a thread switch.
        .directExecutor()
        .callExecutor(
            new ServerCallExecutorSupplier() {
              @Override
              public <I, O> @Nullable Executor getExecutor(
                  ServerCall<I, O> call, Metadata headers) {
                return BlobsGrpc.SERVICE_NAME.equals(call.getMethodDescriptor().getServiceName())
                    ? blobExecutor
                    : null;
              }
            });
  }

  private final class SessionsService extends SessionsGrpc.SessionsImplBase {
    @Override
    public StreamObserver<ClientFrame> attach(StreamObserver<ToClientFrame> out) {
      return openStream(out, CoordinatorCore::onClientFrame, CoordinatorCore::onClientClosed);
    }
  }

  private final class AgentsService extends AgentsGrpc.AgentsImplBase {
    @Override
    public StreamObserver<AgentFrame> join(StreamObserver<ToAgentFrame> out) {
      return openStream(out, CoordinatorCore::onAgentFrame, CoordinatorCore::onAgentClosed);
    }
  }

  private <I extends MessageLite, O extends MessageLite> StreamObserver<I> openStream(
      StreamObserver<O> out,
      PeerStream.FrameHandler<I, O> onFrame,
      BiConsumer<CoordinatorCore, FrameSink<O>> onClosed) {
    return RpcErrors.startOrFailCall(
        out, () -> new PeerStream<>(requireEventLoop(), out, onFrame, onClosed));
  }

  private EventLoop requireEventLoop() {
    EventLoop leaderLoop = loop;
    if (leaderLoop == null) {
      throw new RequestRejectedException(
          RequestRejectedException.Kind.TRY_AGAIN,
          "this coordinator is a standby, and no leader responded");
    }
    return leaderLoop;
  }

  @Override
  public void close() {
    blobExecutor.shutdownNow();
  }
}
