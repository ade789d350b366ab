package dev.pumphouse.it.server.failover;

import static dev.pumphouse.it.server.Servers.assertFailsInOneLine;
import static dev.pumphouse.it.server.Servers.assertSucceeds;
import static dev.pumphouse.it.server.Servers.fetchMetricsPath;
import static dev.pumphouse.it.server.Servers.runCliCommand;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.it.server.BlockedTask;
import dev.pumphouse.it.server.Servers;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.testkit.PostgresServer.Database;
import dev.pumphouse.testkit.Proxy;
import dev.pumphouse.testkit.WithPostgres;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;

/** Two coordinators on one PostgreSQL database. */
@Execution(CONCURRENT)
@ExtendWith(WithPostgres.class)
class StandbyIT {
  @TempDir Path directory;

  private Path getStandbyDataDirectory() {
    return directory.resolve("standby");
  }

  private Program startStandby(RealCluster cluster, Database database, Object... options) {
    cluster.getCoordinator().awaitOutput("Leading");
    Stream<Object> baseArguments =
        Stream.of("coordinator", "--data", getStandbyDataDirectory(), "--listen", "127.0.0.1:0");
    ProcessBuilder builder =
        Program.createCliCommand(Stream.concat(baseArguments, Stream.of(options)).toArray());
    builder.environment().put("PUMPHOUSE_STORE", database.url());
    Program standby =
        cluster.startProcess(builder).awaitOutput("Standing by").awaitOutput("Listening at");
    Wait.until(
        "both addresses in the ticket",
        () -> Ticket.read(cluster.getClientTicketFile()).addresses().size() == 2);
    return standby;
  }

  @Test
  void standbyTakesOverFromAKilledLeaderAndLosesNoTask(Database database) throws Exception {
    try (RealCluster cluster = new RealCluster(directory, "--store", database.url())) {
      Program standby = startStandby(cluster, database, "--metrics", "127.0.0.1:0");
      cluster.startAgent("one", 1);
      assertThat(fetchMetricsPath(standby, "/readyz")).startsWith("503");
      assertThat(fetchMetricsPath(standby, "/healthz")).startsWith("200");
      assertThat(fetchMetricsPath(standby, "/metrics")).contains("pumphouse_leader 0.0");
      assertSucceeds(
          runCliCommand(directory, "health", "--data", getStandbyDataDirectory()), "stands by");
      assertFailsInOneLine(
          runCliCommand(directory, "health", "--data", getStandbyDataDirectory(), "--leader"),
          "stands by");
      Path standbyTicket = getStandbyDataDirectory().resolve("client.ticket");
      String standbyAddress = Ticket.read(standbyTicket).addresses().get(0).toString();
      assertFailsInOneLine(
          runCliCommand(
              directory, "health", "--ticket", standbyTicket, "--address", standbyAddress),
          "none of them leads");

      try (Pumphouse house = Servers.createBuilderWithoutCode().connect(standbyTicket)) {
        Servers.assertRunsATask(house);
        BlockedTask running = BlockedTask.submitAndAwaitStart(house, directory);
        BlockedTask queued = new BlockedTask(house, directory);
        queued.handle.awaitAccepted();

        cluster.getCoordinator().close();

        running.assertCompletesInOneAttempt();
        queued.assertCompletesInOneAttempt();
        assertThat(fetchMetricsPath(standby, "/readyz")).startsWith("200");
        assertThat(fetchMetricsPath(standby, "/metrics"))
            .as("the task that ended under the first leader is not counted")
            .contains("pumphouse_tasks_finished_total{state=\"completed\"} 2.0");
      }
      assertThat(cluster.getCoordinator().readStderr() + standby.readStderr())
          .doesNotContain(database.password());
    }
  }

  @Test
  void leaderWhoseDatabaseConnectionIsSilentlyTerminatedBecomesAStandby(Database database)
      throws Exception {
    try (Proxy proxy = new Proxy(database.port());
        RealCluster cluster =
            new RealCluster(
                directory,
                "--store",
                database.urlThrough(proxy.getAddress()) + "&ApplicationName=first");
        Connection admin = DriverManager.getConnection(database.url());
        Statement sql = admin.createStatement()) {
      Program standby = startStandby(cluster, database);
      cluster.startAgent("one", 2);
      try (Pumphouse house = cluster.connect(Servers.createBuilderWithoutCode())) {
        BlockedTask running = BlockedTask.submitAndAwaitStart(house, directory);

        proxy.setMode(Proxy.Mode.DROP_ALL);
        sql.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name ="
                + " 'first'");
        BlockedTask sentToOldLeader = new BlockedTask(house, directory);
        standby.awaitOutput("Leading");
        // The old leader detects the terminated connection only now, when its read fails.
        proxy.setMode(Proxy.Mode.DISCONNECT);
        proxy.setMode(Proxy.Mode.FORWARD);

        cluster
            .getCoordinator()
            .awaitOutput("no uncommitted change was acknowledged")
            .awaitOutput("Standing by");
        running.assertCompletesInOneAttempt();
        sentToOldLeader.assertCompletesInOneAttempt();

        standby.sendSignal("TERM");
        assertThat(standby.awaitExitCode()).isZero();
        Servers.assertRunsATask(house);
      }
    }
  }

  @Test
  void noTaskIsAcknowledgedWhileTheDatabaseHangs(Database database) throws Exception {
    try (Proxy proxy = new Proxy(database.port());
        RealCluster cluster =
            new RealCluster(
                directory,
                "--store",
                database.urlThrough(proxy.getAddress()) + "&socketTimeout=3");
        Pumphouse house = cluster.connect(Servers.createBuilderWithoutCode())) {
      cluster.startAgent("one", 1);

      proxy.setMode(Proxy.Mode.DROP_ALL);
      BlockedTask task = new BlockedTask(house, directory);
      cluster
          .getCoordinator()
          .awaitOutput("no uncommitted change was acknowledged: cannot write to the store")
          .awaitOutput("timed out");
      assertThat(task.handle.isAccepted()).isFalse();
      proxy.setMode(Proxy.Mode.FORWARD);

      task.assertCompletesInOneAttempt();
      assertThat(cluster.getCoordinator().readStderr()).doesNotContain(database.password());
    }
  }

  @Test
  void rotationUpdatesTheTicketsOfEveryCoordinator(Database database) {
    try (RealCluster cluster = new RealCluster(directory, "--store", database.url())) {
      var unused = startStandby(cluster, database);
      String oldSecret = Ticket.read(cluster.getClientTicketFile()).secret();

      assertSucceeds(
          runCliCommand(directory, "rotate", "client", "--store", database.url()), "Replaced");

      Wait.until(
          "the leader's ticket to change",
          () -> !Ticket.read(cluster.getClientTicketFile()).secret().equals(oldSecret));
      String newSecret = Ticket.read(cluster.getClientTicketFile()).secret();
      Wait.until(
          "the standby's ticket to change",
          () ->
              Ticket.read(getStandbyDataDirectory().resolve("client.ticket"))
                  .secret()
                  .equals(newSecret));
    }
  }
}
