package dev.pumphouse.dashboard;

import com.google.common.base.Throwables;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.transport.UnaryRpcClient;
import dev.pumphouse.common.util.Hostname;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.EmptyMessage;
import io.javalin.Javalin;
import io.javalin.util.JavalinBindException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The web server, and the one connection to the coordinator that all browsers share. */
public final class Dashboard implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Dashboard.class);

  private final String hostName;
  private final UnaryRpcClient rpcClient;
  private final StatusPoller statusPoller;
  private final QueryCache queries;
  private final AccessFilter accessFilter;
  private final Javalin server;

  /**
   * Returns once the server is listening.
   *
   * @throws CoordinatorRpcException if the coordinator rejects the ticket, or does not respond
   *     within {@code connectTimeout}
   */
  public static Dashboard start(
      ChannelFactory channelFactory, Duration connectTimeout, DashboardOptions options)
      throws IOException {
    ClusterStatus initialStatus;
    try (UnaryRpcClient startupClient = new UnaryRpcClient(channelFactory, connectTimeout)) {
      initialStatus =
          startupClient.callControl(
              control -> control.getStatus(EmptyMessage.getDefaultInstance()));
    }
    return new Dashboard(channelFactory, options, initialStatus);
  }

  private Dashboard(
      ChannelFactory channelFactory, DashboardOptions options, ClusterStatus initialStatus)
      throws IOException {
    InetAddress address;
    try {
      address = InetAddress.getByName(options.listen().host());
    } catch (UnknownHostException e) {
      throw newBindException(options.listen(), e);
    }
    hostName = address.isAnyLocalAddress() ? Hostname.get() : options.listen().host();
    rpcClient = new UnaryRpcClient(channelFactory, Duration.ZERO);
    statusPoller = new StatusPoller(rpcClient, initialStatus);
    queries = new QueryCache(rpcClient);
    accessFilter =
        new AccessFilter(
            Stream.concat(Stream.of(hostName), options.allowedHosts().stream()).toList());
    Renderer renderer =
        new Renderer(statusPoller, channelFactory.describeTarget(), options.readOnly());
    server =
        Javalin.create(
            config -> {
              config.startup.showJavalinBanner = false;
              config.startup.showOldJavalinVersionWarning = false;
              config.startup.startupWatcherEnabled = false;
              config.routes.before(accessFilter::checkRequest);
              ErrorHandlers.registerHandlers(config.routes);
              AssetRoutes.registerRoutes(config.routes);
              new PageRoutes(renderer, statusPoller, queries).registerRoutes(config.routes);
              new ActionRoutes(renderer, rpcClient, queries, options.readOnly())
                  .registerRoutes(config.routes);
            });
    startServer(address, options.listen());
  }

  private void startServer(InetAddress address, Address listen) throws IOException {
    try {
      server.start(address.getHostAddress(), listen.port());
    } catch (JavalinBindException e) {
      close();
      throw newBindException(listen, e);
    }
    statusPoller.start();
    if (!address.isLoopbackAddress()) {
      LOG.warn(
          "The dashboard serves plain HTTP, so its secret crosses the network unencrypted. Put"
              + " a TLS proxy in front of it, or use an SSH tunnel to loopback.");
    }
  }

  private static IOException newBindException(Address listen, Exception cause) {
    return new IOException(
        "cannot listen on " + listen + ": " + Throwables.getRootCause(cause).getMessage(), cause);
  }

  /** The URL to open in a browser. The URL contains the secret, which changes with each start. */
  public URI url() {
    return URI.create(
        "http://" + new Address(hostName, server.port()) + "/?" + accessFilter.getSecretQuery());
  }

  @Override
  public void close() {
    server.stop();
    statusPoller.close();
    queries.close();
    rpcClient.close();
  }
}
