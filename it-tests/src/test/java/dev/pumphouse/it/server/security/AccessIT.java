package dev.pumphouse.it.server.security;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.BlobDownloader;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.Role;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.transport.TlsChannelFactory;
import dev.pumphouse.coordinator.CoordinatorOptions;
import dev.pumphouse.coordinator.CoordinatorServer;
import dev.pumphouse.coordinator.auth.ClusterCredentials;
import dev.pumphouse.coordinator.store.sql.Sqlite;
import dev.pumphouse.it.server.Servers;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.proto.AgentsGrpc;
import dev.pumphouse.proto.BatchCheckpointQuery;
import dev.pumphouse.proto.BlobsGrpc;
import dev.pumphouse.proto.ControlGrpc;
import dev.pumphouse.proto.SessionsGrpc;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.health.v1.HealthGrpc;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.NullAndEmptySource;
import org.junit.jupiter.params.provider.ValueSource;

/** Authentication and authorisation of the coordinator's gRPC methods. */
class AccessIT {
  private static final List<MethodDescriptor<?, ?>> METHODS =
      Stream.of(
              SessionsGrpc.getServiceDescriptor(),
              AgentsGrpc.getServiceDescriptor(),
              BlobsGrpc.getServiceDescriptor(),
              ControlGrpc.getServiceDescriptor(),
              HealthGrpc.getServiceDescriptor())
          .flatMap(service -> service.getMethods().stream())
          .toList();

  private static ManagedChannel channel;

  @TempDir Path directory;

  @BeforeAll
  static void connect() {
    channel =
        Grpc.newChannelBuilderForAddress(
                "127.0.0.1",
                ClusterMode.getSharedCluster().getPort(),
                TlsChannelFactory.createCredentials(readTicket(Role.CLIENT)))
            .overrideAuthority(Protocol.HOST_NAME)
            .build();
  }

  @AfterAll
  static void disconnect() {
    channel.shutdownNow();
  }

  private static Path getTicketFile(Role role) {
    return ClusterMode.getSharedCluster().getDataDirectory().resolve(role.getLabel() + ".ticket");
  }

  private static Ticket readTicket(Role role) {
    return Ticket.read(getTicketFile(role));
  }

  /** Sends no request message, so an authorised call changes no state. */
  private static <I, O> Status callMethod(
      MethodDescriptor<I, O> method, String secret, String version) {
    Metadata headers = new Metadata();
    if (secret != null) {
      headers.put(Protocol.SECRET_HEADER, Protocol.SECRET_PREFIX + secret);
    }
    if (version != null) {
      headers.put(Protocol.VERSION_HEADER, version);
    }
    CompletableFuture<Status> closeStatus = new CompletableFuture<>();
    ClientCall<I, O> call = channel.newCall(method, CallOptions.DEFAULT);
    call.start(
        new ClientCall.Listener<>() {
          @Override
          public void onClose(Status status, Metadata trailers) {
            closeStatus.complete(status);
          }
        },
        headers);
    call.request(1);
    call.halfClose();
    return closeStatus.join();
  }

  @ParameterizedTest
  @NullAndEmptySource
  @ValueSource(strings = "wrong")
  void everyCallIsRejectedWithoutAValidSecret(String secret) {
    assertThat(METHODS)
        .hasSizeGreaterThan(20)
        .allSatisfy(
            method ->
                assertThat(callMethod(method, secret, Protocol.VERSION).getCode())
                    .isEqualTo(Status.Code.UNAUTHENTICATED));
  }

  @ParameterizedTest
  @CsvSource({
    "CLIENT,   .*(Sessions|Blobs|Control|Health)/.*",
    "AGENT,    .*(Agents/Join|Blobs/Download|Health/.*)",
    "READONLY, .*(Control/(Get|List)|Health/).*"
  })
  void ticketAuthorisesOnlyTheMethodsOfItsRole(Role role, String allowedPattern) {
    for (MethodDescriptor<?, ?> method : METHODS) {
      Status.Code code = callMethod(method, readTicket(role).secret(), Protocol.VERSION).getCode();

      assertThat(code).isNotEqualTo(Status.Code.UNAUTHENTICATED);
      assertThat(code != Status.Code.PERMISSION_DENIED)
          .as("whether %s is allowed", method.getFullMethodName())
          .isEqualTo(method.getFullMethodName().matches(allowedPattern));
    }
  }

  @Test
  void peerOfAnotherProtocolVersionIsRejectedWithBothVersions() {
    Status status = callMethod(AgentsGrpc.getJoinMethod(), readTicket(Role.AGENT).secret(), "2");

    assertThat(status.getCode()).isEqualTo(Status.Code.FAILED_PRECONDITION);
    assertThat(status.getDescription())
        .isEqualTo(
            "the coordinator uses protocol version 1, and this peer uses 2: upgrade the older one");
  }

  @Test
  void clientWithTheReadOnlyTicketIsRejectedWithTheRequiredRole() {
    assertThatThrownBy(
            () -> Servers.createBuilderWithoutCode().connect(getTicketFile(Role.READONLY)))
        .isInstanceOf(PumphouseException.class)
        .hasMessageContaining("this needs the client ticket, not the readonly ticket");
  }

  @Test
  void clientRejectsACoordinatorWithAnotherCertificate() throws Exception {
    Address anyPort = new Address("127.0.0.1", 0);
    try (CoordinatorServer other =
        CoordinatorServer.start(
            new CoordinatorOptions(
                directory,
                directory,
                Sqlite.in(directory),
                anyPort,
                List.of(),
                CoordinatorOptions.DEFAULT_LEASE,
                /* agentTicket= */ null))) {
      PumphouseBuilder wrongAddressBuilder =
          Servers.createBuilderWithoutCode()
              .addresses(Address.join(other.getAddresses()))
              .connectTimeout(Duration.ofMillis(1));

      assertThatThrownBy(() -> wrongAddressBuilder.connect(getTicketFile(Role.CLIENT)))
          .isInstanceOf(PumphouseException.class)
          .hasMessageContaining("has a certificate other than the ticket's");
    }
  }

  @Test
  void onlyTheOwnerCanReadTheTicketsAndTheStore() throws IOException {
    Path data = ClusterMode.getSharedCluster().getDataDirectory();

    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(data)))
        .isEqualTo("rwx------");
    for (String name :
        List.of(
            "client.ticket",
            "agent.ticket",
            "readonly.ticket",
            "pumphouse.db",
            "pumphouse.db-wal")) {
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(data.resolve(name))))
          .as(name)
          .isEqualTo("rw-------");
    }
  }

  @Test
  void ticketWithBomAndCrlfIsAccepted() throws IOException {
    // Remove the comment line, so that the byte order mark precedes a significant line.
    String text =
        "\uFEFF"
            + Files.readString(getTicketFile(Role.CLIENT))
                .replaceFirst("#.*\n", "")
                .replace("\n", "\r\n");

    for (Charset charset : List.of(UTF_8, UTF_16LE)) {
      Path saved = Files.writeString(directory.resolve("saved.ticket"), text, charset);
      try (Pumphouse house = Servers.createBuilderWithoutCode().connect(saved)) {
        Servers.assertRunsATask(house);
      }
    }
  }

  @Test
  void malformedTicketIsRejectedWithoutRevealingItsSecret() throws IOException {
    String text = Files.readString(getTicketFile(Role.CLIENT));
    Path joinedLines =
        Files.writeString(directory.resolve("joined"), text.replace("\nsecret", " secret"));
    Path truncated =
        Files.writeString(directory.resolve("cut"), text.substring(0, text.length() - 100));
    Path textForPath = Path.of(text);

    for (Path malformed : List.of(joinedLines, truncated, textForPath)) {
      assertThatThrownBy(() -> Ticket.read(malformed))
          .isInstanceOf(CoordinatorRpcException.class)
          .hasMessageNotContaining(readTicket(Role.CLIENT).secret());
    }
  }

  private static ManagedChannel createChannel(Role role) {
    return new TlsChannelFactory(readTicket(role), List.of()).createChannel();
  }

  @Test
  void onlyTheClientTicketDownloadsASpilledResult() {
    ManagedChannel client = createChannel(Role.CLIENT);
    ManagedChannel agent = createChannel(Role.AGENT);
    try (Pumphouse house = ClusterMode.NETWORK.openSession()) {
      TaskHandle<?> task =
          house.runScript(
              "return \"private \".repeat(1000);",
              "long",
              TaskOptions.defaults().idempotencyKey("spilled"));
      house.awaitAll();
      String blobName = "result/" + task.id();

      assertThat(BlobDownloader.readBlob(client, blobName).toStringUtf8())
          .contains("private private");
      assertThatThrownBy(() -> BlobDownloader.readBlob(agent, blobName))
          .hasMessageContaining("PERMISSION_DENIED")
          .hasMessageContaining("this needs the client ticket, not the agent ticket");
    } finally {
      client.shutdownNow();
      agent.shutdownNow();
    }
  }

  @Test
  void readOnlyTicketCannotReadBatchCheckpoints() {
    ManagedChannel readOnly = createChannel(Role.READONLY);
    try {
      assertThatThrownBy(
              () ->
                  ControlGrpc.newBlockingStub(readOnly)
                      .getLedger(BatchCheckpointQuery.getDefaultInstance()))
          .hasMessageContaining("this needs the client ticket, not the readonly ticket");
    } finally {
      readOnly.shutdownNow();
    }
  }

  @Test
  void agentTicketCopyIsTheOnlyFileInItsDirectoryAndIsUpdatedByARotation() throws IOException {
    Path copy = directory.resolve("shared/agent.ticket");
    try (RealCluster cluster = new RealCluster(directory, "--agent-ticket", copy)) {
      String oldSecret = Ticket.read(copy).secret();

      ClusterCredentials.rotateSecret(Sqlite.in(cluster.getDataDirectory()), Role.AGENT);
      Wait.until("the new secret", () -> !Ticket.read(copy).secret().equals(oldSecret));

      assertThat(copy).hasSameTextualContentAs(cluster.getDataDirectory().resolve("agent.ticket"));
      assertThat(copy.getParent().toFile().list()).containsExactly("agent.ticket");
    }
  }
}
