package dev.pumphouse.common.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.reflect.Reflection;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Decides whether channels may use gRPC's native libraries: BoringSSL and the epoll transport. */
public final class NativeLibraries {
  private static final String NO_NATIVE_TRANSPORT =
      "io.grpc.netty.shaded.io.netty.transport.noNative";

  /** From this release on, the JDK warns when a module without native access loads a library. */
  private static final int FIRST_WARNING_RELEASE = 24;

  private static @Nullable Boolean allowed;

  private NativeLibraries() {}

  /** Must precede the first use of {@code NettyChannelBuilder}, whose initialiser loads epoll. */
  static synchronized boolean initializeNetty() {
    if (allowed == null) {
      allowed =
          !NetworkThreads.isUnloadable()
              && hasNativeAccess()
              && !usesMusl(Path.of("/proc/self/maps"));
      if (!allowed && System.getProperty(NO_NATIVE_TRANSPORT) == null) {
        System.setProperty(NO_NATIVE_TRANSPORT, "true");
        try {
          Reflection.initialize(NettyChannelBuilder.class);
        } finally {
          System.clearProperty(NO_NATIVE_TRANSPORT);
        }
      }
    }
    return allowed;
  }

  /** gRPC's libraries are built for glibc, and can crash a process that has mapped musl. */
  public static boolean usesMusl(Path memoryMaps) {
    try {
      return Files.readString(memoryMaps, ISO_8859_1).contains("/ld-musl-");
    } catch (IOException e) {
      return false; // The system is not Linux.
    }
  }

  private static boolean hasNativeAccess() {
    try {
      return Runtime.version().feature() < FIRST_WARNING_RELEASE
          || (Boolean)
              Module.class
                  .getMethod("isNativeAccessEnabled")
                  .invoke(NettyChannelBuilder.class.getModule());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Module.isNativeAccessEnabled is missing", e);
    }
  }
}
