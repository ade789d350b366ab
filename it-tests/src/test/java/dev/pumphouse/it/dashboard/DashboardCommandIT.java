package dev.pumphouse.it.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands of the distribution that serve a dashboard. */
class DashboardCommandIT {
  private static final String ANY_PORT = "127.0.0.1:0";

  @TempDir Path directory;

  private static DashboardHttpClient createHttpClient(Program dashboard) {
    return new DashboardHttpClient(
        URI.create(dashboard.awaitOutput("?secret=").readStdout().strip()));
  }

  @Test
  void readOnlyTicketOffersNoActionsAndAllowsNone() {
    RealCluster cluster = ClusterMode.getSharedCluster();
    Path ticket = cluster.getDataDirectory().resolve("readonly.ticket");
    try (Pumphouse house = ClusterMode.NETWORK.openSession();
        Program dashboard =
            Program.start(
                directory,
                Program.createCliCommand("dashboard", "--ticket", ticket, "--listen", ANY_PORT))) {
      TaskHandle<?> task =
          house
              .submit(runtime -> 1, TaskOptions.defaults().requireLabel("gpu", "none"))
              .awaitAccepted();
      house
          .schedules()
          .add(Schedule.every("watched", Duration.ofDays(1)).command(Command.of("true")));
      try {
        DashboardHttpClient httpClient = createHttpClient(dashboard);

        for (String page : List.of("/tasks/" + task.id(), "/schedules", "/schedule?name=watched")) {
          assertThat(httpClient.sendGet(page).status()).isEqualTo(200);
          assertThat(httpClient.sendGet(page).body())
              .contains("read-only")
              .doesNotContain("<button");
        }
        assertThat(httpClient.sendPost("/tasks/" + task.id() + "/kill").status()).isEqualTo(403);
      } finally {
        house.schedules().remove("watched");
        task.kill();
      }
      dashboard.sendSignal("TERM");
      assertThat(dashboard.awaitExitCode()).isZero();
      assertThat(dashboard.readStderr().lines()).hasSize(1);
    }
  }

  @Test
  void agentTicketIsRejectedBeforeThePortIsOpened() {
    Path ticket = ClusterMode.getSharedCluster().getDataDirectory().resolve("agent.ticket");

    Program dashboard =
        Program.run(
            directory,
            Program.createCliCommand("dashboard", "--ticket", ticket, "--listen", ANY_PORT));

    assertThat(dashboard.awaitExitCode()).isNotZero();
    assertThat(dashboard.readStdout()).isEmpty();
    assertThat(dashboard.readStderr().lines())
        .singleElement()
        .asString()
        .contains("not the agent ticket");
  }

  @Test
  void demoShowsBatchesFailuresAndSchedulesUntilItIsInterrupted() {
    try (Program demo =
        Program.start(
            directory, Program.createCliCommand("demo", "--dashboard", "--listen", ANY_PORT))) {
      DashboardHttpClient httpClient = createHttpClient(demo);

      Wait.until(
          "a failure on the failures page",
          () -> httpClient.sendGet("/failures").body().contains("is not a JPEG file"));
      assertThat(httpClient.sendGet("/").body()).contains("resize photos", "heartbeat");

      List<Long> workers = demo.listDescendantPids();
      demo.sendSignal("TERM");
      assertThat(demo.awaitExitCode()).isZero();
      Processes.awaitExit(workers);
    }
  }

  @Test
  void webServerIsOnNoOtherClassPath() throws IOException {
    Path lib = Program.ROOT.resolve("cli/target/dist/lib");
    String webServerPattern = "(?s).*(javalin|jetty|kotlin|jte-|htmx).*";

    assertThat(Program.run(directory, Program.createCliCommand("classpath")).readStdout())
        .contains("pumphouse-client")
        .doesNotMatch(webServerPattern)
        .doesNotContain("pumphouse-dashboard");
    try (Stream<Path> jars = Files.list(lib)) {
      assertThat(jars.map(jar -> jar.getFileName().toString()))
          .isNotEmpty()
          .noneMatch(name -> name.matches(webServerPattern));
    }
  }
}
