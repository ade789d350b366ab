package dev.pumphouse.it.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.transport.TlsChannelFactory;
import dev.pumphouse.dashboard.Dashboard;
import dev.pumphouse.dashboard.DashboardOptions;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;

/** Sends plain HTTP requests, with arbitrary headers, to a dashboard on loopback. */
record DashboardHttpClient(URI url) {
  record Response(int status, String headers, String body) {}

  static Dashboard startDashboard(Path ticket, Address... addressOverrides) throws IOException {
    return startDashboard(new TlsChannelFactory(Ticket.read(ticket), List.of(addressOverrides)));
  }

  static Dashboard startDashboard(ChannelFactory channelFactory) throws IOException {
    return Dashboard.start(
        channelFactory,
        Wait.TIMEOUT,
        new DashboardOptions(
            new Address("127.0.0.1", 0), List.of("pump.test"), /* readOnly= */ false));
  }

  String getHostHeader() {
    return "Host: " + url.getAuthority();
  }

  String getCookieHeader() {
    return "Cookie: pumphouse-" + url.getPort() + url.getQuery().substring("secret".length());
  }

  /** Sends the headers of an authenticated browser. */
  Response sendGet(String path) {
    return sendRequest("GET " + path, getHostHeader(), getCookieHeader());
  }

  Response sendPost(String path) {
    return sendRequest(
        "POST " + path, getHostHeader(), getCookieHeader(), "Origin: http://" + url.getAuthority());
  }

  /** Uses a raw socket, since HTTP clients do not allow setting the Host header. */
  Response sendRequest(String request, String... headers) {
    try (Socket socket = new Socket(url.getHost(), url.getPort())) {
      String head = request + " HTTP/1.0\r\n" + String.join("\r\n", headers) + "\r\n\r\n";
      socket.getOutputStream().write(head.getBytes(UTF_8));
      String[] parts =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return new Response(Integer.parseInt(parts[0].substring(9, 12)), parts[0], parts[1]);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
