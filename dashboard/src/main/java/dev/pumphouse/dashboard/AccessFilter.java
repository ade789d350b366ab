package dev.pumphouse.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.HostAndPort;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.UnauthorizedResponse;
import java.net.IDN;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Admits only same-origin requests that have the secret and an allowed Host header. */
final class AccessFilter {
  private static final String SECRET_PARAMETER = "secret";
  private static final int SECRET_BYTES = 24;
  private static final List<String> LOOPBACK_NAMES = List.of("localhost", "127.0.0.1", "::1");
  private static final Map<String, String> SECURITY_HEADERS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src"
              + " 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
          "Cross-Origin-Opener-Policy",
          "same-origin",
          "Cross-Origin-Resource-Policy",
          "same-origin",
          "Referrer-Policy",
          "same-origin",
          "X-Content-Type-Options",
          "nosniff",
          "Cache-Control",
          "no-store");

  private final String secret;
  private final Set<String> allowedHosts;

  AccessFilter(List<String> hostNames) {
    byte[] random = new byte[SECRET_BYTES];
    new SecureRandom().nextBytes(random);
    secret = HexFormat.of().formatHex(random);
    allowedHosts =
        Stream.concat(LOOPBACK_NAMES.stream(), hostNames.stream())
            .map(AccessFilter::parseHost)
            .collect(Collectors.toSet());
  }

  /** Returns the query string that authenticates a URL. */
  String getSecretQuery() {
    return SECRET_PARAMETER + "=" + secret;
  }

  void checkRequest(Context request) {
    SECURITY_HEADERS.forEach(request::header);
    String authority = request.header("Host");
    if (authority == null || !isAllowedHost(authority, request.req().getLocalAddr())) {
      throw new ForbiddenResponse(
          "The dashboard does not answer to this host name. Start it with --allow-host to add"
              + " one.");
    }
    if (isCrossOrigin(request, authority)) {
      throw new ForbiddenResponse(
          "The dashboard rejects requests from other sites. If you followed a link, paste its"
              + " address into the address bar.");
    }
    // Browsers share cookies between ports, so two dashboards on one host need two names.
    String cookieName = "pumphouse-" + request.req().getLocalPort();
    if (isSecret(request.queryParam(SECRET_PARAMETER))) {
      request.header(
          "Set-Cookie", cookieName + "=" + secret + "; Path=/; HttpOnly; SameSite=Strict");
    } else if (!isSecret(request.cookie(cookieName))) {
      throw new UnauthorizedResponse(
          "Open the address that the dashboard printed when it started: it holds the secret.");
    }
  }

  /**
   * Prevents DNS rebinding: another site's name that resolves to this host would be same-origin.
   */
  private boolean isAllowedHost(String authority, String localAddress) {
    String host = parseHost(authority);
    return allowedHosts.contains(host) || host.equals(parseHost(localAddress));
  }

  /** Ignores the port, because a tunnel or a container may change it. Browsers send Punycode. */
  private static String parseHost(String authority) {
    return IDN.toASCII(HostAndPort.fromString(authority).getHost(), IDN.ALLOW_UNASSIGNED)
        .toLowerCase(Locale.ROOT);
  }

  /** SameSite is not enough: to a cookie, every port of a host is the same site. */
  private static boolean isCrossOrigin(Context request, String authority) {
    String site = request.header("Sec-Fetch-Site");
    String origin = request.header("Origin");
    return (site != null && !site.equals("same-origin") && !site.equals("none"))
        || (origin != null
            && !origin.equals("http://" + authority)
            && !origin.equals("https://" + authority));
  }

  private boolean isSecret(@Nullable String candidate) {
    return candidate != null
        && MessageDigest.isEqual(secret.getBytes(UTF_8), candidate.getBytes(UTF_8));
  }
}
