package outside;

import com.google.common.collect.ImmutableList;
import com.google.protobuf.GeneratedMessageV3;
import dev.pumphouse.client.Pumphouse;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;

/** Has its own gRPC, protobuf and Guava, which only the manifest's class path leads to. */
public final class Plain {
  public static void main(String[] arguments) throws IOException {
    try (Pumphouse house = Pumphouse.builder().connect(Path.of(arguments[0]))) {
      System.out.println(callOwnServerFromTask(house));
      System.out.println("application: " + listLibraryJars());
      System.out.println(
          "BoringSSL: "
              + Files.readString(Path.of("/proc/self/maps"))
                  .contains("libdev_pumphouse_shaded_io_grpc_netty_shaded_netty_tcnative"));
    }
  }

  /** The task captures one protobuf message, and returns another inside a Guava list. */
  private static String callOwnServerFromTask(Pumphouse house) throws IOException {
    Server server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .addService(new HealthStatusManager().getHealthService())
            .build()
            .start();
    try {
      InetSocketAddress address = (InetSocketAddress) server.getListenSockets().get(0);
      HealthCheckRequest request = HealthCheckRequest.newBuilder().setService("").build();
      ImmutableList<HealthCheckResponse> responses =
          house.submit(runtime -> ImmutableList.of(checkHealth(address, request))).await();
      return "status " + responses.get(0).getStatus();
    } finally {
      server.shutdownNow();
    }
  }

  private static HealthCheckResponse checkHealth(
      InetSocketAddress address, HealthCheckRequest request) {
    ManagedChannel channel = NettyChannelBuilder.forAddress(address).usePlaintext().build();
    try {
      return HealthGrpc.newBlockingStub(channel).check(request);
    } finally {
      channel.shutdownNow();
    }
  }

  private static ImmutableList<String> listLibraryJars() {
    return ImmutableList.of(GeneratedMessageV3.class, Server.class, ImmutableList.class).stream()
        .map(type -> type.getProtectionDomain().getCodeSource().getLocation().getPath())
        .map(path -> Path.of(path).getFileName().toString())
        .collect(ImmutableList.toImmutableList());
  }
}
