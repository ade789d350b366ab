package dev.pumphouse.it.client.sessions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.ConnectionState;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Sessions;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.Task;
import dev.pumphouse.testkit.Proxy;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Serializable;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectionIT {
  @TempDir Path directory;

  private static Proxy createProxy() throws IOException {
    return new Proxy(ClusterMode.getSharedCluster().getPort());
  }

  @Test
  void stateFollowsAnOutageAndListenersGetEachChange() throws IOException {
    List<ConnectionState> changes = new ArrayList<>();
    try (Proxy proxy = createProxy()) {
      Pumphouse house = Sessions.connectThroughProxy(proxy, ClusterMode.builder());
      try (house) {
        house.onConnectionStateChanged(changes::add);
        assertThat(house.getConnectionState()).isEqualTo(ConnectionState.CONNECTED);
        proxy.setMode(Proxy.Mode.DISCONNECT);
        awaitState(house, ConnectionState.RECONNECTING);
        proxy.setMode(Proxy.Mode.FORWARD);
        awaitState(house, ConnectionState.CONNECTED);
        assertThat(changes).as("the changes before any pump").isEmpty();
      }
      assertThat(house.getConnectionState()).isEqualTo(ConnectionState.CLOSED);
    }
    assertThat(changes)
        .containsExactly(
            ConnectionState.RECONNECTING, ConnectionState.CONNECTED, ConnectionState.CLOSED);
  }

  private static void awaitState(Pumphouse house, ConnectionState state) {
    Wait.until("the connection is " + state, () -> house.getConnectionState() == state);
  }

  /**
   * A result that is spilled if its task has a key. Its decoding waits for the outage, so that
   * later downloads fall into it.
   */
  private static final class LargeResult implements Serializable {
    private static final long serialVersionUID = 1L;
    static final CompletableFuture<Boolean> OUTAGE_STARTED = new CompletableFuture<>();
    static final Set<Thread> DECODING_THREADS = ConcurrentHashMap.newKeySet();

    final byte[] bytes = new byte[2000];

    static Task<LargeResult> createTask() {
      return runtime -> new LargeResult();
    }

    private Object readResolve() {
      DECODING_THREADS.add(Thread.currentThread());
      OUTAGE_STARTED.join();
      return this;
    }
  }

  @Test
  void outageDuringDownloadsAddsNoThreads() throws IOException {
    try (Proxy proxy = createProxy();
        Pumphouse house = Sessions.connectThroughProxy(proxy, Sessions.createReusingBuilder(1))) {
      List<CompletableFuture<LargeResult>> futures =
          IntStream.range(0, 8)
              .mapToObj(
                  index ->
                      house
                          .submit(
                              LargeResult.createTask(),
                              TaskOptions.defaults().idempotencyKey("key" + index))
                          .future())
              .toList();
      assertThat(house.runCommand("true").future().thenApply(CommandResult::exitCode).join())
          .as("a small result overtakes the downloads")
          .isZero();
      proxy.setMode(Proxy.Mode.DISCONNECT);
      int connectionCount = proxy.getConnectionCount();
      LargeResult.OUTAGE_STARTED.complete(true);
      Wait.until(
          "three reconnections have failed",
          () -> proxy.getConnectionCount() >= connectionCount + 3);
      proxy.setMode(Proxy.Mode.FORWARD);

      assertThat(futures).allMatch(future -> future.join().bytes.length == 2000);
      assertThat(LargeResult.DECODING_THREADS)
          .filteredOn(thread -> thread.getName().startsWith("pumphouse-"))
          .hasSizeBetween(1, 2);
    }
  }

  /**
   * Runs a command on the cluster of the ticket {@code arguments[0]}, at the address {@code
   * arguments[1]}.
   */
  static final class Application {
    private Application() {}

    public static void main(String[] arguments) throws IOException {
      try (Pumphouse house =
          Pumphouse.builder()
              .classPath(List.of())
              .addresses(arguments[1])
              .connectTimeout(Duration.ZERO)
              .connect(Path.of(arguments[0]))) {
        System.out.println("exit code " + house.runCommand("true").await().exitCode());
        System.out.println(
            "native libraries " + Files.readString(Path.of("/proc/self/maps")).contains("netty_t"));
      }
    }
  }

  private ProcessBuilder createApplication(String host, String... jvmOptions) {
    RealCluster cluster = ClusterMode.getSharedCluster();
    ProcessBuilder builder =
        Program.createJavaCommand(
            Application.class, cluster.getClientTicketFile(), host + ":" + cluster.getPort());
    builder.command().addAll(1, List.of(jvmOptions));
    return builder;
  }

  @Test
  @SuppressWarnings("try") // The sockets only fill the backlog.
  void secondIpAddressIsTriedAndTheJvmsProxyIsIgnored() throws IOException {
    InetAddress droppingAddress = InetAddress.getByName("127.0.0.77");
    int port = ClusterMode.getSharedCluster().getPort();
    Path hosts =
        Files.writeString(
            directory.resolve("hosts"), "127.0.0.77 pair.test\n127.0.0.1 pair.test\n");
    // Linux drops the SYN packets for a listener whose backlog is full.
    try (ServerSocket dropping = new ServerSocket(port, 1, droppingAddress);
        Socket first = new Socket(droppingAddress, dropping.getLocalPort());
        Socket second = new Socket(droppingAddress, first.getPort());
        Proxy proxy = createProxy()) {
      int proxyPort = Address.parse(proxy.getAddress()).port();
      Program program =
          Program.run(
              directory,
              createApplication(
                  "pair.test",
                  "-Djdk.net.hosts.file=" + hosts,
                  "-Dhttps.proxyHost=127.0.0.1",
                  "-Dhttps.proxyPort=" + proxyPort,
                  "-DsocksProxyHost=127.0.0.1",
                  "-DsocksProxyPort=" + proxyPort));

      assertThat(program.awaitSuccess().readStdout()).contains("exit code 0");
      assertThat(proxy.getConnectionCount()).isZero();
    }
  }

  @Test
  void requestedProxyGetsTheConnectionAndIsNamedInTheError() throws IOException {
    try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String address = "127.0.0.1:" + proxy.getLocalPort();
      try (Program program =
              Program.start(
                  directory, createApplication("behind.test", "-Dpumphouse.proxy=" + address));
          Socket connection = proxy.accept()) {
        String request =
            new BufferedReader(new InputStreamReader(connection.getInputStream(), UTF_8))
                .readLine();
        connection.getOutputStream().write("HTTP/1.1 403 Forbidden\r\n\r\n".getBytes(UTF_8));

        assertThat(request).startsWith("CONNECT behind.test:");
        program.awaitOutput("through the proxy " + address);
      }
    }
  }

  @Test
  void jdk25WithoutNativeAccessUsesItsOwnTlsAndGivesNoWarningOfIt() {
    Path java =
        Path.of(
            System.getProperty("pumphouse.jdk25", "/usr/lib/jvm/temurin-25-jdk-amd64"), "bin/java");
    assumeTrue(Files.exists(java), "-Dpumphouse.jdk25 names no JDK");
    ProcessBuilder builder = createApplication("127.0.0.1");
    builder.command().set(0, java.toString());

    Program program = Program.run(directory, builder).awaitSuccess();

    assertThat(program.readStdout()).contains("exit code 0", "native libraries false");
    assertThat(program.readStderr()).doesNotContain("restricted method");
  }
}
