package dev.pumphouse.common.util;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;

/** This host's name, for display. */
public final class Hostname {
  private static final Path LINUX_HOSTNAME_FILE = Path.of("/proc/sys/kernel/hostname");

  private Hostname() {}

  public static String get() {
    try {
      // InetAddress also resolves the name, which can take seconds.
      return Files.exists(LINUX_HOSTNAME_FILE)
          ? Files.readAllLines(LINUX_HOSTNAME_FILE).get(0)
          : InetAddress.getLocalHost().getHostName();
    } catch (IOException e) {
      return "localhost";
    }
  }
}
