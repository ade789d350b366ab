package dev.pumphouse.it.server.security;

import static dev.pumphouse.it.server.Servers.assertFailsInOneLine;
import static dev.pumphouse.it.server.Servers.assertSucceeds;
import static dev.pumphouse.it.server.Servers.runCliCommand;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.it.server.BlockedTask;
import dev.pumphouse.it.server.Servers;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;

@Execution(CONCURRENT)
class RotationIT {
  private static final String WAITING_MESSAGE = "for a new ticket in the same file";

  @TempDir Path directory;

  /** Copies the ticket of {@code role} to the file that the peer reads. */
  private Path distributeTicket(RealCluster cluster, String role) throws IOException {
    return Files.copy(
        cluster.getDataDirectory().resolve(role + ".ticket"),
        directory.resolve(role + ".copy"),
        StandardCopyOption.REPLACE_EXISTING);
  }

  private Program startAgent(RealCluster cluster) throws IOException {
    return cluster
        .startProcess(
            Program.createCliCommand(
                "agent",
                "--ticket",
                distributeTicket(cluster, "agent"),
                "--data",
                directory.resolve("agent")))
        .awaitOutput("has joined");
  }

  private void rotateCredential(RealCluster cluster, String credential, String rewrittenRole)
      throws IOException {
    Path ticket = cluster.getDataDirectory().resolve(rewrittenRole + ".ticket");
    String oldContent = Files.readString(ticket);
    assertSucceeds(
        runCliCommand(directory, "rotate", credential, "--data", cluster.getDataDirectory()),
        "Replaced the " + credential);
    Wait.until("the new ticket", () -> !Files.readString(ticket).equals(oldContent));
  }

  @Test
  void oldSecretIsRevokedAndPeersContinueWithTheNewOne() throws Exception {
    try (RealCluster cluster = new RealCluster(directory, "--lease", "5m");
        Pumphouse house =
            Servers.createBuilderWithoutCode().connect(distributeTicket(cluster, "client"))) {
      Program agent = startAgent(cluster);
      BlockedTask task = BlockedTask.submitAndAwaitStart(house, directory);
      Ticket oldAgentTicket = Ticket.read(directory.resolve("agent.copy"));
      Ticket oldClientTicket = Ticket.read(cluster.getClientTicketFile());

      rotateCredential(cluster, "agent", "agent");
      agent.awaitOutput(WAITING_MESSAGE);
      assertThat(Ticket.read(cluster.getClientTicketFile()))
          .as("the other role's ticket")
          .isEqualTo(oldClientTicket);
      Ticket newAgentTicket = Ticket.read(distributeTicket(cluster, "agent"));
      agent.awaitOutput("Reconnected");

      rotateCredential(cluster, "client", "client");
      assertThatThrownBy(
              () -> Servers.createBuilderWithoutCode().connect(directory.resolve("client.copy")))
          .hasMessageContaining("has been replaced");
      try (Pumphouse newClient = cluster.connect(Servers.createBuilderWithoutCode())) {
        TaskHandle<CommandResult> pendingTask = house.runCommand("true");
        Servers.assertRunsATask(newClient);
        assertThat(pendingTask.isAccepted()).as("a submit on the old stream").isFalse();

        distributeTicket(cluster, "client");
        assertThat(pendingTask.await().exitCode()).isZero();
      }
      task.assertCompletesInOneAttempt();
      Servers.assertPrintsNoSecret(agent, oldAgentTicket, newAgentTicket);
      Servers.assertPrintsNoSecret(
          cluster.getCoordinator(), oldAgentTicket, newAgentTicket, oldClientTicket);
    }
  }

  @Test
  void runningTaskOfARevokedAnonymousSessionIsMarkedLost() throws Exception {
    try (RealCluster cluster = new RealCluster(directory, "--lease", "5s");
        Pumphouse house =
            Servers.createBuilderWithoutCode().connect(distributeTicket(cluster, "client"))) {
      startAgent(cluster);
      BlockedTask task = BlockedTask.submitAndAwaitStart(house, directory);

      rotateCredential(cluster, "client", "client");

      Wait.until(
          "the task to end",
          () ->
              cluster
                  .runCliCommand("why", task.handle.id())
                  .readStdout()
                  .contains("session was lost"));
      assertThat(cluster.runCliCommand("tasks", "--json").readStdout()).contains("\"LOST\"");
      distributeTicket(cluster, "client");
      assertThatThrownBy(task.handle::await).hasMessageContainingAll("LOST", "lease");
    }
  }

  @Test
  void certificateIsReplacedWhileTasksRun() throws Exception {
    try (RealCluster cluster = new RealCluster(directory, "--lease", "5m");
        Pumphouse house =
            Servers.createBuilderWithoutCode().connect(distributeTicket(cluster, "client"))) {
      Program agent = startAgent(cluster);
      BlockedTask task = BlockedTask.submitAndAwaitStart(house, directory);

      rotateCredential(cluster, "certificate", "client");

      agent.awaitOutput(WAITING_MESSAGE);
      assertFailsInOneLine(
          runCliCommand(directory, "health", "--ticket", directory.resolve("agent.copy")),
          "a certificate other than");
      distributeTicket(cluster, "agent");
      distributeTicket(cluster, "client");
      task.assertCompletesInOneAttempt();
    }
  }

  @Test
  void stoppedCoordinatorRestartsWithTheNewSecret() {
    try (RealCluster cluster = new RealCluster(directory)) {
      Ticket oldTicket = Ticket.read(cluster.getClientTicketFile());
      cluster.getCoordinator().close();

      assertSucceeds(
          runCliCommand(directory, "rotate", "client", "--data", cluster.getDataDirectory()),
          "Replaced");
      cluster.startCoordinator();

      assertThat(Ticket.read(cluster.getClientTicketFile()).secret())
          .isNotEqualTo(oldTicket.secret());
      assertThat(Ticket.read(cluster.getClientTicketFile()).certificate())
          .isEqualTo(oldTicket.certificate());
    }
  }

  @Test
  void rotationInTheWrongDirectoryCreatesNoStore() {
    assertFailsInOneLine(
        runCliCommand(directory, "rotate", "agent", "--data", directory), "there is no store at");
    assertThat(directory.resolve("pumphouse.db")).doesNotExist();
  }
}
