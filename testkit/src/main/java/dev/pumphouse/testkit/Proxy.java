package dev.pumphouse.testkit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** A loopback TCP proxy in front of a server, with which a test injects network faults. */
public final class Proxy implements AutoCloseable {
  public enum Mode {
    FORWARD,
    /** Closes existing connections, and new ones as soon as they are accepted. */
    DISCONNECT,
    /** Drops the bytes of both directions, and closes no connection. */
    DROP_ALL,
    /** Forwards the peer's bytes, and drops the coordinator's. */
    DROP_REPLIES
  }

  private final ServerSocket serverSocket =
      new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final int targetPort;
  private final long delayMillis;

  /** Has one thread, which keeps delayed writes in order, and starts it on the first of them. */
  private final ScheduledExecutorService scheduler =
      new ScheduledThreadPoolExecutor(1, new ThreadPoolExecutor.DiscardPolicy());

  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicLong bytesToPeers = new AtomicLong();
  private final AtomicLong bytesToCoordinator = new AtomicLong();
  private final AtomicLong droppedBytesToPeers = new AtomicLong();
  private final AtomicInteger connectionCount = new AtomicInteger();
  private final AtomicLong disconnectAtBytes = new AtomicLong(Long.MAX_VALUE);
  private volatile int minTruncatedBytes = Integer.MAX_VALUE;
  private volatile Mode mode = Mode.FORWARD;

  public Proxy(int targetPort) throws IOException {
    this(targetPort, /* delayMillis= */ 0);
  }

  /**
   * Delays every byte by {@code delayMillis}, in each direction. Closing a connection discards the
   * bytes that are still delayed.
   */
  public Proxy(int targetPort, long delayMillis) throws IOException {
    this.targetPort = targetPort;
    this.delayMillis = delayMillis;
    startDaemonThread(this::acceptConnections);
  }

  private static void startDaemonThread(Runnable action) {
    Thread thread = new Thread(action, "proxy");
    thread.setDaemon(true);
    thread.start();
  }

  public Mode getMode() {
    return mode;
  }

  public String getAddress() {
    return "127.0.0.1:" + serverSocket.getLocalPort();
  }

  /** A connection that has dropped bytes never forwards again, since a gap breaks a TLS stream. */
  public void setMode(Mode newMode) {
    mode = newMode;
    if (newMode == Mode.DISCONNECT) {
      sockets.forEach(this::closeSocket);
    }
  }

  /**
   * Closes all connections, once, after {@code byteCount} more bytes have been forwarded to peers.
   */
  public void disconnectOnceAfter(long byteCount) {
    disconnectAtBytes.set(bytesToPeers.get() + byteCount);
  }

  /**
   * Switches to {@link Mode#DROP_ALL} inside the next request of {@code minBytes} or more, of which
   * the server receives all but the last byte. A request is the result of one read from a peer.
   */
  public void dropAllInsideRequest(int minBytes) {
    minTruncatedBytes = minBytes;
  }

  public long getBytesToPeers() {
    return bytesToPeers.get();
  }

  public long getDroppedBytesToPeers() {
    return droppedBytesToPeers.get();
  }

  public long getBytesToCoordinator() {
    return bytesToCoordinator.get();
  }

  public int getConnectionCount() {
    return connectionCount.get();
  }

  private void acceptConnections() {
    while (!serverSocket.isClosed()) {
      Socket peer = null;
      try {
        peer = serverSocket.accept();
        sockets.add(peer);
        connectionCount.incrementAndGet();
        if (mode == Mode.DISCONNECT) {
          closeSocket(peer);
        } else {
          startForwarding(peer, new Socket(InetAddress.getLoopbackAddress(), targetPort));
        }
      } catch (IOException closedOrNoTarget) {
        if (peer != null) {
          closeSocket(peer);
        }
      }
    }
  }

  private void startForwarding(Socket peer, Socket coordinator) throws IOException {
    sockets.add(coordinator);
    peer.setTcpNoDelay(true);
    coordinator.setTcpNoDelay(true);
    startDaemonThread(
        () -> forwardBytes(peer, coordinator, bytesToCoordinator, EnumSet.of(Mode.DROP_ALL)));
    startDaemonThread(
        () ->
            forwardBytes(
                coordinator, peer, bytesToPeers, EnumSet.of(Mode.DROP_ALL, Mode.DROP_REPLIES)));
  }

  private void forwardBytes(
      Socket source, Socket destination, AtomicLong forwardedBytes, Set<Mode> droppingModes) {
    boolean hasDropped = false;
    try {
      byte[] buffer = new byte[64 << 10];
      for (int byteCount; (byteCount = source.getInputStream().read(buffer)) >= 0; ) {
        if (!hasDropped
            && forwardedBytes.equals(bytesToCoordinator)
            && byteCount >= minTruncatedBytes) {
          minTruncatedBytes = Integer.MAX_VALUE;
          mode = Mode.DROP_ALL;
          writeBytes(destination, Arrays.copyOf(buffer, byteCount - 1));
        }
        hasDropped |= droppingModes.contains(mode);
        if (!hasDropped) {
          writeBytes(destination, Arrays.copyOf(buffer, byteCount));
          forwardedBytes.addAndGet(byteCount);
        } else if (forwardedBytes.equals(bytesToPeers)) {
          droppedBytesToPeers.addAndGet(byteCount);
        }
        long limit = disconnectAtBytes.get();
        if (bytesToPeers.get() >= limit && disconnectAtBytes.compareAndSet(limit, Long.MAX_VALUE)) {
          sockets.forEach(this::closeSocket);
        }
      }
    } catch (IOException closed) {
      // Handled like the end of the stream.
    }
    closeSocket(source);
    if (!hasDropped && !droppingModes.contains(mode)) {
      closeSocket(destination);
    }
  }

  private void writeBytes(Socket destination, byte[] bytes) throws IOException {
    if (delayMillis == 0) {
      destination.getOutputStream().write(bytes);
    } else {
      var unused =
          scheduler.schedule(
              () -> {
                destination.getOutputStream().write(bytes);
                return true;
              },
              delayMillis,
              MILLISECONDS);
    }
  }

  private void closeSocket(Socket socket) {
    sockets.remove(socket);
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    scheduler.shutdownNow();
    serverSocket.close();
    setMode(Mode.DISCONNECT);
  }
}
