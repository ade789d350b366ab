package dev.pumphouse.it.server;

import static dev.pumphouse.it.server.Servers.assertFailsInOneLine;
import static dev.pumphouse.it.server.Servers.assertSucceeds;
import static dev.pumphouse.it.server.Servers.fetchMetricsPath;
import static dev.pumphouse.it.server.Servers.runCliCommand;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a container or a service manager needs: settings from variables, health and metrics. */
@Execution(CONCURRENT)
class ServiceIntegrationIT {
  @TempDir Path directory;

  private Program startWithVariables(String command, Map<String, Object> settings) {
    ProcessBuilder builder = Program.createCliCommand(command);
    settings.forEach(
        (name, value) -> builder.environment().put("PUMPHOUSE_" + name, value.toString()));
    return Program.start(directory, builder);
  }

  @Test
  void environmentVariablesConfigureAnAgentThatStartsBeforeItsCoordinator() throws Exception {
    Path tickets = directory.resolve("tickets");
    try (Socket closedPort = Servers.reserveClosedPort();
        Socket secondClosedPort = Servers.reserveClosedPort()) {
      String listenAddress;
      try (Socket freePort = Servers.reserveClosedPort()) {
        listenAddress = Servers.formatAddress(freePort);
      }
      String advertised =
          Servers.formatAddress(closedPort) + "," + Servers.formatAddress(secondClosedPort);
      try (Program agent =
          startWithVariables(
              "agent",
              Map.of(
                  "TICKET",
                  tickets.resolve("agent.ticket"),
                  "DATA",
                  directory.resolve("agent"),
                  "ADDRESS",
                  Servers.formatAddress(closedPort) + "," + listenAddress,
                  "WAIT",
                  "90s",
                  "NAME",
                  "early",
                  "SLOTS",
                  3,
                  "LABEL",
                  "zone=a,disk=ssd"))) {
        try (Program coordinator =
                startWithVariables(
                        "coordinator",
                        Map.of(
                            "DATA",
                            directory.resolve("private"),
                            "TICKETS",
                            tickets,
                            "LISTEN",
                            listenAddress,
                            "ADVERTISE",
                            advertised))
                    .awaitOutput("Listening at " + advertised);
            Pumphouse house =
                Servers.createBuilderWithoutCode()
                    .addresses(listenAddress)
                    .connect(tickets.resolve("client.ticket"))) {
          agent.awaitOutput("Agent early has joined").awaitOutput("with 3 slots");

          TaskOptions labelled =
              TaskOptions.defaults().requireLabel("zone", "a").requireLabel("disk", "ssd");
          assertThat(house.runCommand(Command.of("true"), labelled).await().exitCode()).isZero();
          assertThat(Ticket.read(tickets.resolve("client.ticket")).addresses())
              .isEqualTo(Address.parseAll(advertised));
          assertThat(directory.resolve("private/client.ticket")).doesNotExist();

          agent.sendSignal("TERM");
          assertThat(agent.awaitExitCode()).isZero();
          assertThat(coordinator.readStderr()).doesNotContain("WARN");
        }
      }
    }
  }

  @Test
  void healthCommandReportsTheStateOfTheCoordinatorAndTheAgent() {
    try (RealCluster cluster = new RealCluster(directory)) {
      Program agent = cluster.startAgent("one", 1);
      Path agentTicket = cluster.getDataDirectory().resolve("agent.ticket");
      ProcessBuilder agentHealthCheck = Program.createCliCommand("health");
      agentHealthCheck
          .environment()
          .put("PUMPHOUSE_DATA", cluster.getAgentDataDirectory("one").toString());
      agentHealthCheck.environment().put("PUMPHOUSE_TICKET", agentTicket.toString());

      assertSucceeds(
          runCliCommand(directory, "health", "--data", cluster.getDataDirectory(), "--leader"),
          "the coordinator leads");
      assertSucceeds(Program.run(directory, agentHealthCheck), "the agent is connected");
      assertSucceeds(
          runCliCommand(directory, "health", "--ticket", agentTicket), "a coordinator leads");

      cluster.getCoordinator().close();
      agent.awaitOutput("Lost the coordinator");

      assertFailsInOneLine(
          runCliCommand(directory, "health", "--data", cluster.getDataDirectory()),
          "no coordinator or agent");
      Wait.until(
          "the agent to update its health file",
          () ->
              Program.run(directory, agentHealthCheck)
                  .readStdout()
                  .contains("unhealthy: the agent is disconnected"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"PUMPHOUSE_JAVA_OPTS", "JAVA_TOOL_OPTIONS"})
  void healthCommandIgnoresTheJmxPortOfTheServer(String variable) throws IOException {
    String jmxOptions;
    try (Socket freePort = Servers.reserveClosedPort()) {
      jmxOptions =
          "-D$.port=%d -D$.host=127.0.0.1 -D$.authenticate=false -D$.ssl=false"
              .replace("$", "com.sun.management.jmxremote")
              .formatted(freePort.getLocalPort());
    }
    ProcessBuilder server =
        Program.createCliCommand("coordinator", "--data", directory, "--listen", "127.0.0.1:0");
    ProcessBuilder probe = Program.createCliCommand("health", "--data", directory);
    server.environment().put(variable, jmxOptions);
    probe.environment().put(variable, jmxOptions);

    try (Program unused = Program.start(directory, server).awaitOutput("Listening at")) {
      assertSucceeds(Program.run(directory, probe), "the coordinator leads");
    }
  }

  @Test
  void metricsReportTasksAgentsAndSessions() throws Exception {
    try (RealCluster cluster = new RealCluster(directory, "--metrics", "127.0.0.1:0");
        Pumphouse house = cluster.connect(Servers.createBuilderWithoutCode())) {
      Program coordinator = cluster.getCoordinator();
      house.runCommand("true").awaitAccepted();
      assertThat(fetchMetricsPath(coordinator, "/metrics"))
          .contains("pumphouse_tasks{state=\"queued\"} 1.0", "pumphouse_slots 0.0");
      Wait.until(
          "a non-zero waiting time",
          () ->
              !fetchMetricsPath(coordinator, "/metrics")
                  .contains("pumphouse_oldest_waiting_seconds 0.0\n"));

      cluster.startAgent("one", 2);
      house.awaitAll(house.runCommand("false"));
      house.awaitAll();

      assertThat(fetchMetricsPath(coordinator, "/metrics"))
          .startsWith("200")
          .contains(
              "pumphouse_leader 1.0",
              "pumphouse_tasks{state=\"queued\"} 0.0",
              "pumphouse_tasks_finished_total{state=\"completed\"} 1.0",
              "pumphouse_tasks_finished_total{state=\"failed\"} 1.0",
              "pumphouse_oldest_waiting_seconds 0.0\n",
              "pumphouse_agents{state=\"connected\"} 1.0",
              "pumphouse_agents_quarantined 0.0",
              "pumphouse_slots 2.0",
              "pumphouse_sessions{state=\"attached\"} 1.0",
              "jvm_memory_used_bytes")
          .containsPattern("pumphouse_commit_seconds_count [1-9]");
      assertThat(fetchMetricsPath(coordinator, "/healthz")).isEqualTo("200 alive\n");
      assertThat(fetchMetricsPath(coordinator, "/readyz")).isEqualTo("200 leading\n");
      assertThat(fetchMetricsPath(coordinator, "/other")).startsWith("404");
    }
  }

  @Test
  void metricsClassesAreNotLoadedWithoutTheOption() throws IOException {
    Path classLoadLog = directory.resolve("classes.log");
    Map<String, Object> settings =
        Map.of(
            "DATA",
            directory,
            "LISTEN",
            "127.0.0.1:0",
            "JAVA_OPTS",
            Program.C1_ONLY_OPTION + " -Xlog:class+load:file=" + classLoadLog);
    try (Program coordinator =
        startWithVariables("coordinator", settings).awaitOutput("Listening at")) {
      coordinator.sendSignal("TERM");
      assertThat(coordinator.awaitExitCode()).isZero();
    }

    assertThat(Files.readAllLines(classLoadLog))
        .anyMatch(line -> line.contains("CoordinatorServer"))
        .noneMatch(
            line -> line.contains("io.micrometer") || line.contains("com.sun.net.httpserver"));
    assertThat(runCliCommand(directory, "classpath").readStdout())
        .contains("pumphouse-coordinator")
        .doesNotContain("micrometer", "prometheus", "grpc-services");
  }
}
