package dev.pumphouse.common.transport;

import com.google.common.net.InetAddresses;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.util.Threads;
import io.grpc.ChannelCredentials;
import io.grpc.HttpConnectProxiedSocketAddress;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.ProxyDetector;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.shaded.io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettySslContextChannelCredentials;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslContextBuilder;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslProvider;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * Connects over TLS, trusting only the ticket's certificate. The ticket's file is read again for
 * each channel, so a ticket can be replaced while a peer runs.
 */
public final class TlsChannelFactory implements ChannelFactory {
  /** Long enough for one lost SYN. An address that drops packets delays the next by this much. */
  private static final int CONNECT_TIMEOUT_MILLIS = 2000;

  private final @Nullable Address proxy = findProxy();
  private final AddressResolver resolver =
      new AddressResolver(InetAddress::getAllByName, Threads::getMonotonicMillis);
  private final EventLoopGroup threads = NetworkThreads.acquireGroup();
  private final AtomicBoolean threadsReleased = new AtomicBoolean();
  private final CopyOnWriteArrayList<Address> addresses;
  private final boolean overridden;
  private Ticket ticket;

  /** The IP addresses of the last address that have not been tried. */
  private final ArrayDeque<InetSocketAddress> untriedSockets = new ArrayDeque<>();

  private final Map<Address, Integer> socketCounts = new ConcurrentHashMap<>();
  private int addressIndex;

  /**
   * Unless it is empty, {@code overrideAddresses} replaces every address that the ticket or the
   * coordinator gives.
   */
  public TlsChannelFactory(Ticket ticket, List<Address> overrideAddresses) {
    this.ticket = ticket;
    overridden = !overrideAddresses.isEmpty();
    addresses = new CopyOnWriteArrayList<>(overridden ? overrideAddresses : ticket.addresses());
  }

  /** The JVM's proxy settings are for the application's HTTP traffic, so they do not apply. */
  private static @Nullable Address findProxy() {
    String proxy = System.getProperty("pumphouse.proxy", System.getenv("PUMPHOUSE_PROXY"));
    try {
      return proxy == null || proxy.isEmpty() ? null : Address.parse(proxy);
    } catch (IllegalArgumentException e) {
      throw new CoordinatorRpcException(
          "pumphouse.proxy or PUMPHOUSE_PROXY is invalid: " + e.getMessage(), e);
    }
  }

  @Override
  public synchronized ManagedChannel createChannel() {
    ticket = ticket.reload();
    mergeAddresses(ticket.addresses());

    Metadata headers = new Metadata();
    headers.put(Protocol.VERSION_HEADER, Protocol.VERSION);
    headers.put(Protocol.SECRET_HEADER, Protocol.SECRET_PREFIX + ticket.secret());
    return NetworkThreads.configureEventLoop(createNextBuilder(), threads)
        .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
        .overrideAuthority(Protocol.HOST_NAME)
        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
        .maxInboundMessageSize(Protocol.MAX_MESSAGE_BYTES)
        .flowControlWindow(8 << 20)
        .disableRetry()
        .directExecutor()
        .build();
  }

  /** Each IP address gets its own channel, since one name may denote a leader and its standbys. */
  private NettyChannelBuilder createNextBuilder() {
    ChannelCredentials credentials = createCredentials(ticket);
    if (untriedSockets.isEmpty()) {
      Address address = addresses.get(Math.floorMod(addressIndex++, addresses.size()));
      if (proxy != null) {
        return createUnresolvedBuilder(
            credentials,
            target ->
                HttpConnectProxiedSocketAddress.newBuilder()
                    .setProxyAddress(resolveProxy(proxy))
                    .setTargetAddress(
                        InetSocketAddress.createUnresolved(address.host(), address.port()))
                    .build());
      }
      resolver
          .resolveHost(address.host())
          .forEach(
              ip ->
                  untriedSockets.add(
                      new InetSocketAddress(
                          InetAddresses.forString(ip.getHostAddress()), address.port())));
      socketCounts.put(address, Math.max(1, untriedSockets.size()));
      if (untriedSockets.isEmpty()) {
        return createUnresolvedBuilder(
            credentials,
            target -> {
              throw new UnknownHostException("cannot resolve the host " + address.host());
            });
      }
    }
    return NettyChannelBuilder.forAddress(untriedSockets.remove(), credentials);
  }

  /**
   * {@code detector} supplies the address, since gRPC rejects a host name that is invalid in a URI.
   */
  private static NettyChannelBuilder createUnresolvedBuilder(
      ChannelCredentials credentials, ProxyDetector detector) {
    return NettyChannelBuilder.forTarget("dns:///" + Protocol.HOST_NAME, credentials)
        .proxyDetector(detector);
  }

  private static InetSocketAddress resolveProxy(Address proxy) throws UnknownHostException {
    return new InetSocketAddress(InetAddress.getByName(proxy.host()), proxy.port());
  }

  /** Returns credentials that trust only the coordinator of {@code ticket}. */
  public static ChannelCredentials createCredentials(Ticket ticket) {
    try {
      KeyStore trustStore = KeyStore.getInstance("JKS");
      trustStore.load(null, null);
      trustStore.setCertificateEntry("coordinator", ticket.certificate());
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(trustStore);
      if (NativeLibraries.initializeNetty()) {
        return TlsChannelCredentials.newBuilder().trustManager(trust.getTrustManagers()).build();
      }
      return NettySslContextChannelCredentials.create(
          GrpcSslContexts.configure(
                  SslContextBuilder.forClient().trustManager(trust), SslProvider.JDK)
              .build());
    } catch (GeneralSecurityException | IOException e) {
      throw new CoordinatorRpcException(
          "the ticket's certificate cannot be used: " + e.getMessage(), e);
    }
  }

  @Override
  public int getAddressCount() {
    return addresses.stream().mapToInt(address -> socketCounts.getOrDefault(address, 1)).sum();
  }

  @Override
  public void releaseThreads() {
    if (!threadsReleased.getAndSet(true)) {
      NetworkThreads.releaseGroup();
    }
  }

  @Override
  public void addAddresses(List<String> advertised) {
    mergeAddresses(advertised.stream().map(Address::parse).toList());
  }

  private void mergeAddresses(List<Address> newAddresses) {
    if (!overridden) {
      addresses.addAllAbsent(newAddresses);
    }
  }

  @Override
  public String describeTarget() {
    return "at " + Address.join(addresses) + (proxy == null ? "" : " through the proxy " + proxy);
  }
}
