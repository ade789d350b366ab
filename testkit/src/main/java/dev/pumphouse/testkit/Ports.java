package dev.pumphouse.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** Chooses ports for servers that run in other processes. */
public final class Ports {
  private Ports() {}

  /** Returns a loopback port that is free now. The port is not reserved. */
  public static int findFreePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
