package dev.pumphouse.common.transport;

import com.google.common.base.Ascii;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** Resolves host names to all their IP addresses, as they are now. Not thread-safe. */
public final class AddressResolver {
  /** Looks up a host name, as {@link InetAddress#getAllByName} does. */
  @FunctionalInterface
  public interface NameService {
    InetAddress[] lookUpHost(String host) throws UnknownHostException;
  }

  private final NameService nameService;
  private final LongSupplier clock;
  private final Map<String, List<InetAddress>> lastResults = new HashMap<>();

  /** {@code clock} returns monotonic milliseconds. */
  public AddressResolver(NameService nameService, LongSupplier clock) {
    this.nameService = nameService;
    this.clock = clock;
  }

  /** If the lookup fails, returns the last result for {@code host}, which is empty at first. */
  public List<InetAddress> resolveHost(String host) {
    List<String> spellings =
        lastResults.containsKey(host)
            ? Stream.of(varyCase(host), host).distinct().toList()
            : List.of(host);
    for (String spelling : spellings) {
      try {
        List<InetAddress> result = List.of(nameService.lookUpHost(spelling));
        lastResults.put(host, result);
        return result;
      } catch (UnknownHostException e) {
        // The JDK's own reader of a hosts file finds only the exact spelling.
      }
    }
    return lastResults.computeIfAbsent(host, unused -> List.of());
  }

  /**
   * Returns a spelling of {@code host} that changes each second. The JVM caches each spelling for
   * 30 s, a whole lease, and a library must not change that setting. DNS ignores case.
   */
  private String varyCase(String host) {
    if (host.contains(":")) {
      return host; // The zone of an IPv6 address is case-sensitive.
    }
    long bits = clock.getAsLong() / 1000;
    char[] spelling = host.toCharArray();
    for (int index = 0; index < spelling.length; index++) {
      if (Ascii.isLowerCase(Ascii.toLowerCase(spelling[index]))) {
        spelling[index] =
            (bits & 1) == 0
                ? Ascii.toUpperCase(spelling[index])
                : Ascii.toLowerCase(spelling[index]);
        bits >>= 1;
      }
    }
    return new String(spelling);
  }
}
