package dev.pumphouse.common.transport;

import com.google.common.net.HostAndPort;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** HOST:PORT. An IPv6 host goes in brackets. */
public record Address(String host, int port) {
  /** Excludes only what would be syntax in a list of addresses, in a ticket or in a URL. */
  private static final Pattern HOST_PATTERN =
      Pattern.compile("[\\p{L}\\p{M}\\p{N}_.~+-]+|[\\p{XDigit}.]*:[\\p{XDigit}:.]+(%[\\w.-]+)?");

  public Address {
    if (!HOST_PATTERN.matcher(host).matches()) {
      throw new IllegalArgumentException(
          "the host \""
              + host
              + "\" must be an IP address, or a name of letters, digits and _ . ~ + -");
    }
  }

  public static Address parse(String text) {
    try {
      HostAndPort parsed = HostAndPort.fromString(text.strip()).requireBracketsForIPv6();
      if (parsed.hasPort()) {
        return new Address(parsed.getHost(), parsed.getPort());
      }
    } catch (IllegalArgumentException e) {
      // Reported below, with the same message as any other invalid address.
    }
    throw new IllegalArgumentException("\"" + text + "\" is not an address of the form HOST:PORT");
  }

  /** Resolves the host. */
  public InetSocketAddress toSocketAddress() throws IOException {
    InetSocketAddress socket = new InetSocketAddress(host, port);
    if (socket.isUnresolved()) {
      throw new IOException("cannot listen on " + this + ": the host is unknown");
    }
    return socket;
  }

  /** Parses a comma-separated list of addresses. */
  public static List<Address> parseAll(String text) {
    return Arrays.stream(text.split(",", -1)).map(Address::parse).toList();
  }

  public static String join(List<Address> addresses) {
    return addresses.stream().map(Address::toString).collect(Collectors.joining(","));
  }

  // On JDK 17 a record's generated equals retains its class loader, in a cache of method handles.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Address address && host.equals(address.host) && port == address.port;
  }

  @Override
  public int hashCode() {
    return 31 * host.hashCode() + port;
  }

  @Override
  public String toString() {
    return HostAndPort.fromParts(host, port).toString();
  }
}
