package dev.pumphouse.coordinator.rpc;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.NetworkThreads;
import dev.pumphouse.coordinator.auth.AuthInterceptor;
import dev.pumphouse.coordinator.auth.ClusterCredentials;
import io.grpc.Server;
import io.grpc.TlsServerCredentials;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.util.AdvancedTlsX509KeyManager;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.cert.X509Certificate;
import java.util.concurrent.TimeUnit;

/** The coordinator's network endpoint: TLS, ticket authorization, the services and gRPC health. */
public final class GrpcServer implements Closeable {
  private final AdvancedTlsX509KeyManager keyManager = new AdvancedTlsX509KeyManager();
  private final HealthStatusManager health = new HealthStatusManager();
  private final AuthInterceptor authInterceptor;
  private final Server server;

  public GrpcServer(Address listen, GrpcServices services, ClusterCredentials credentials)
      throws IOException {
    InetSocketAddress socket = listen.toSocketAddress();
    authInterceptor = new AuthInterceptor(credentials);
    updateCredentials(credentials);
    setServing(false);
    NettyServerBuilder builder =
        NettyServerBuilder.forAddress(
                socket, TlsServerCredentials.newBuilder().keyManager(keyManager).build())
            .flowControlWindow(8 << 20)
            .maxConcurrentCallsPerConnection(256)
            .maxConnectionIdle(5, TimeUnit.MINUTES)
            .addService(health.getHealthService())
            .intercept(authInterceptor);
    services.registerServices(builder);
    try {
      server = NetworkThreads.configureEventLoop(builder).build().start();
    } catch (IOException e) {
      String reason = String.valueOf((e.getCause() == null ? e : e.getCause()).getMessage());
      throw new IOException(
          "cannot listen on "
              + listen
              + ": "
              + reason.substring(reason.lastIndexOf(": ") + 1).strip(),
          e);
    }
  }

  public int getPort() {
    return server.getPort();
  }

  /** Switches to {@code credentials}, and revokes the calls that relied on replaced ones. */
  public void updateCredentials(ClusterCredentials credentials) {
    keyManager.updateIdentityCredentials(
        new X509Certificate[] {credentials.certificate()}, credentials.key());
    authInterceptor.updateCredentials(credentials);
  }

  public void setServing(boolean serving) {
    health.setStatus(
        HealthStatusManager.SERVICE_NAME_ALL_SERVICES,
        serving ? ServingStatus.SERVING : ServingStatus.NOT_SERVING);
  }

  @Override
  public void close() {
    try {
      server.shutdownNow().awaitTermination(5, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
