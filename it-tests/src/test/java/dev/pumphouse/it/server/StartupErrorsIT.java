package dev.pumphouse.it.server;

import static dev.pumphouse.it.server.Servers.assertFailsInOneLine;
import static dev.pumphouse.it.server.Servers.runCliCommand;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;

/**
 * Each startup error of a coordinator or an agent is reported in one line, with a non-zero exit
 * code.
 */
@Execution(CONCURRENT)
class StartupErrorsIT {
  private final RealCluster cluster = ClusterMode.getSharedCluster();

  @TempDir Path directory;

  private Program runAgent(Path ticket, Object... options) {
    return runCliCommand(
        directory,
        Stream.concat(
                Stream.of("agent", "--data", directory.resolve("agent"), "--ticket", ticket),
                Stream.of(options))
            .toArray());
  }

  @Test
  void portInUseIsReported() {
    String usedAddress = "127.0.0.1:" + cluster.getPort();

    assertFailsInOneLine(
        runCliCommand(directory, "coordinator", "--data", directory, "--listen", usedAddress),
        "cannot listen on " + usedAddress + ": Address already in use");
    assertThat(directory.resolve("client.ticket")).doesNotExist();
  }

  @Test
  void secondCoordinatorOnADataDirectoryIsRejected() {
    assertFailsInOneLine(
        runCliCommand(
            directory,
            "coordinator",
            "--data",
            cluster.getDataDirectory(),
            "--listen",
            "127.0.0.1:0"),
        "another coordinator is using " + cluster.getDataDirectory());
  }

  @Test
  void invalidTicketFileIsRejected() throws IOException {
    assertFailsInOneLine(
        runAgent(Files.writeString(directory.resolve("notes"), "hello")),
        "notes is not a valid ticket");
  }

  @Test
  void missingTicketFileIsReportedAfterTheTimeout() {
    assertFailsInOneLine(runAgent(directory.resolve("absent"), "--wait", "200ms"), "no such file");
  }

  @Test
  void ticketOfAnotherRoleIsRejected() {
    assertFailsInOneLine(
        runAgent(cluster.getClientTicketFile()),
        "this needs the agent ticket, not the client ticket");
  }

  @Test
  void wrongSecretIsRejectedAndNotPrinted() throws IOException {
    Ticket validTicket = Ticket.read(cluster.getDataDirectory().resolve("agent.ticket"));
    Ticket invalidTicket =
        new Ticket(
            validTicket.role(), validTicket.addresses(), validTicket.certificate(), "hunter2");
    invalidTicket.write(directory.resolve("wrong"));

    Program agent = runAgent(directory.resolve("wrong"));

    assertFailsInOneLine(agent, "its secret is wrong or has been replaced");
    Servers.assertPrintsNoSecret(agent, invalidTicket);
  }

  @Test
  void unreachableCoordinatorIsReported() throws IOException {
    try (Socket closedPort = Servers.reserveClosedPort()) {
      String address = Servers.formatAddress(closedPort);

      assertFailsInOneLine(
          runAgent(
              cluster.getDataDirectory().resolve("agent.ticket"),
              "--address",
              address,
              "--wait",
              "200ms"),
          "cannot reach the coordinator at " + address);
    }
  }

  @Test
  void unreachableDatabaseIsReportedWithoutItsPassword() throws IOException {
    try (Socket closedPort = Servers.reserveClosedPort()) {
      String store = "jdbc:postgresql://" + Servers.formatAddress(closedPort) + "/jobs";

      Program coordinator =
          runCliCommand(
              directory,
              "coordinator",
              "--data",
              directory,
              "--listen",
              "127.0.0.1:0",
              "--store",
              store + "?password=hunter2");

      assertFailsInOneLine(coordinator, "cannot open the store " + store);
      assertThat(coordinator.readStderr()).doesNotContain("hunter2");
    }
  }
}
