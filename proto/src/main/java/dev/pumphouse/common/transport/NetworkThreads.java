package dev.pumphouse.common.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pumphouse.common.util.Threads;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.buffer.UnpooledByteBufAllocator;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioSocketChannel;
import io.grpc.netty.shaded.io.netty.util.concurrent.FastThreadLocal;
import org.jspecify.annotations.Nullable;

/**
 * The Netty threads of this process's channels and server. They replace gRPC's shared ones so that
 * a command can stop them: an exiting JVM waits 300 ms for any thread that is in a system call.
 */
public final class NetworkThreads {
  /** Few threads, because a frame that is answered on its own thread needs no thread switch. */
  private static final int THREAD_COUNT =
      Math.max(1, Math.min(8, Runtime.getRuntime().availableProcessors() / 2));

  /**
   * An application that exits within this time after its last close has no shutdown to wait for.
   */
  private static final long LINGER_MILLIS = 1000;

  private static @Nullable EventLoopGroup group;
  private static int userCount;
  private static long acquireCount;

  private NetworkThreads() {}

  /** Whether these classes can be unloaded before the JVM exits, as a web application's are. */
  static boolean isUnloadable() {
    return !ClassLoader.getSystemClassLoader().equals(NetworkThreads.class.getClassLoader());
  }

  static NettyChannelBuilder configureEventLoop(
      NettyChannelBuilder channel, EventLoopGroup threads) {
    if (isUnloadable()) {
      // The pooled allocator has a cache in each thread that sends, which would retain the class
      // loader.
      channel.withOption(ChannelOption.ALLOCATOR, UnpooledByteBufAllocator.DEFAULT);
    }
    return channel.eventLoopGroup(threads).channelType(NioSocketChannel.class);
  }

  /** Removes what Netty keeps in a thread that has opened a connection. */
  static void clearThreadLocals() {
    if (isUnloadable()) {
      FastThreadLocal.removeAll();
    }
  }

  public static NettyServerBuilder configureEventLoop(NettyServerBuilder server) {
    EventLoopGroup threads = acquireGroup();
    return server
        .bossEventLoopGroup(threads)
        .workerEventLoopGroup(threads)
        .channelType(NioServerSocketChannel.class);
  }

  /** The threads run until each call has been matched by {@link #releaseGroup}. */
  static synchronized EventLoopGroup acquireGroup() {
    userCount++;
    acquireCount++;
    if (group == null) {
      group =
          new MultiThreadIoEventLoopGroup(
              THREAD_COUNT, Threads.createFactory("network"), NioIoHandler.newFactory());
    }
    return group;
  }

  static synchronized void releaseGroup() {
    if (--userCount > 0 || group == null) {
      return;
    }
    if (isUnloadable()) {
      // The class loader may be closed next, after which no shutdown could load its classes.
      var unused = group.shutdownGracefully(50, 5000, MILLISECONDS).awaitUninterruptibly(5000);
      group = null;
      clearThreadLocals();
    } else {
      long lastAcquireCount = acquireCount;
      Threads.start(
          "network-linger",
          () -> {
            Uninterruptibles.sleepUninterruptibly(LINGER_MILLIS, MILLISECONDS);
            shutDownIfUnused(lastAcquireCount);
          });
    }
  }

  private static synchronized void shutDownIfUnused(long lastAcquireCount) {
    if (acquireCount == lastAcquireCount) {
      shutDown();
    }
  }

  /** Stops the threads, which breaks every channel. Call it just before the process exits. */
  public static synchronized void shutDown() {
    if (group != null) {
      var unused = group.shutdownGracefully(0, 0, MILLISECONDS);
      group = null;
    }
  }
}
