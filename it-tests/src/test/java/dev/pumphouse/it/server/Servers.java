package dev.pumphouse.it.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Helpers for the tests that run coordinators and agents as processes. */
public final class Servers {
  private Servers() {}

  /**
   * Returns a builder with an empty class path, for a client that runs only commands and scripts.
   */
  public static PumphouseBuilder createBuilderWithoutCode() {
    return Pumphouse.builder().classPath(List.of()).connectTimeout(Wait.TIMEOUT);
  }

  public static void assertRunsATask(Pumphouse house) {
    assertThat(house.runCommand("printf", "served").await().stdout()).isEqualTo("served");
  }

  /**
   * Binds a loopback port without listening, so the port refuses connections and cannot be reused.
   */
  static Socket reserveClosedPort() throws IOException {
    Socket socket = new Socket();
    socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    return socket;
  }

  static String formatAddress(Socket socket) {
    return "127.0.0.1:" + socket.getLocalPort();
  }

  public static Program runCliCommand(Path directory, Object... arguments) {
    return Program.run(directory, Program.createCliCommand(arguments));
  }

  public static void assertSucceeds(Program program, String expectedOutput) {
    program.awaitSuccess();
    assertThat(program.readStdout()).contains(expectedOutput).hasLineCount(1);
  }

  public static void assertFailsInOneLine(Program program, String expectedMessage) {
    assertThat(program.awaitExitCode()).isNotZero();
    assertThat(program.readStdout() + program.readStderr())
        .contains(expectedMessage)
        .hasLineCount(1);
  }

  public static void assertPrintsNoSecret(Program program, Ticket... tickets) {
    for (Ticket ticket : tickets) {
      assertThat(program.readStdout() + program.readStderr()).doesNotContain(ticket.secret());
    }
  }

  /**
   * Requests {@code path} from the coordinator's logged metrics port, and returns "STATUS BODY".
   */
  public static String fetchMetricsPath(Program coordinator, String path) throws IOException {
    Matcher logged = Pattern.compile("(http://\\S+)/metrics").matcher(coordinator.readStderr());
    assertThat(logged.find()).isTrue();
    HttpURLConnection http =
        (HttpURLConnection)
            URI.create(logged.group(1) + path).toURL().openConnection(java.net.Proxy.NO_PROXY);
    int status = http.getResponseCode();
    try (InputStream body = status == 200 ? http.getInputStream() : http.getErrorStream()) {
      return status + " " + new String(body.readAllBytes(), UTF_8);
    }
  }

  /** Copies the stored fixture {@code name} into {@code dataDirectory}, as its SQLite store. */
  public static void copyFixture(String name, Path dataDirectory) throws IOException {
    try (InputStream fixture = Servers.class.getResourceAsStream(name)) {
      Files.copy(fixture, dataDirectory.resolve("pumphouse.db"));
    }
  }
}
