package dev.pumphouse.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.coordinator.CoordinatorServer;
import dev.pumphouse.coordinator.CoordinatorServer.LeadershipState;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Serves /metrics, /healthz and /readyz over plain HTTP without authentication: the responses
 * contain only numbers and states.
 */
final class MetricsServer implements AutoCloseable {
  private static final String PLAIN_TEXT_TYPE = "text/plain; charset=utf-8";
  private static final String PROMETHEUS_TYPE = "text/plain; version=0.0.4; charset=utf-8";
  private static final int THREAD_COUNT = 8;

  private final CoordinatorServer coordinator;
  private final String host;
  private final HttpServer server;
  private final CoordinatorMetrics metrics;
  private final ExecutorService executor =
      Executors.newFixedThreadPool(THREAD_COUNT, Threads.createFactory("metrics"));

  MetricsServer(Address address, CoordinatorServer coordinator) throws IOException {
    this.coordinator = coordinator;
    host = address.host();
    // Only system properties set these limits of the JDK's server. A stalled request must not
    // starve the probes.
    System.setProperty("sun.net.httpserver.maxReqTime", "5");
    System.setProperty("jdk.httpserver.maxConnections", "256");
    InetSocketAddress socket = address.toSocketAddress();
    try {
      server = HttpServer.create(socket, 0);
    } catch (IOException e) {
      throw new IOException("cannot serve metrics on " + address + ": " + e.getMessage(), e);
    }
    metrics = new CoordinatorMetrics(coordinator);
    server.createContext("/", this::handleRequest);
    server.setExecutor(executor);
    server.start();
  }

  Address getAddress() {
    return new Address(host, server.getAddress().getPort());
  }

  private void handleRequest(HttpExchange exchange) throws IOException {
    try (exchange) {
      switch (exchange.getRequestURI().getPath()) {
        case "/metrics" -> sendResponse(exchange, 200, PROMETHEUS_TYPE, metrics.scrape());
        case "/healthz" -> sendResponse(exchange, 200, PLAIN_TEXT_TYPE, "alive\n");
        case "/readyz" -> {
          boolean isLeader = coordinator.getLeadershipState() == LeadershipState.LEADING;
          sendResponse(
              exchange,
              isLeader ? 200 : 503,
              PLAIN_TEXT_TYPE,
              isLeader ? "leading\n" : "not leading\n");
        }
        default ->
            sendResponse(exchange, 404, PLAIN_TEXT_TYPE, "try /metrics, /healthz or /readyz\n");
      }
    }
  }

  private static void sendResponse(
      HttpExchange exchange, int status, String contentType, String text) throws IOException {
    exchange.getResponseHeaders().set("Content-Type", contentType);
    if (exchange.getRequestMethod().equals("HEAD")) {
      exchange.sendResponseHeaders(status, -1);
    } else {
      byte[] body = text.getBytes(UTF_8);
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  @Override
  public void close() {
    server.stop(0);
    executor.shutdownNow();
    metrics.close();
  }
}
