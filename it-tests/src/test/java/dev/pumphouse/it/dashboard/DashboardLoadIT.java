package dev.pumphouse.it.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.dashboard.Dashboard;
import dev.pumphouse.it.dashboard.DashboardHttpClient.Response;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pages over a long queue. With -Dpumphouse.queued=1000000 it measures the documented times. */
class DashboardLoadIT {
  private static final int QUEUED_COUNT = Integer.getInteger("pumphouse.queued", 5000);
  private static final int ENDED_COUNT = 1200;
  private static final int MAX_PAGE_CHARS = 500_000;

  @Test
  void pagesDoNotGrowWithTheQueue(@TempDir Path directory) throws IOException {
    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house =
            cluster.connect(
                ClusterMode.builder()
                    .maxTasksPerWorker(ENDED_COUNT)
                    .harmlessExceptions(ArithmeticException.class));
        Dashboard dashboard = DashboardHttpClient.startDashboard(cluster.getClientTicketFile())) {
      cluster.startAgent("only", 1);
      house
          .schedules()
          .add(Schedule.every("hourly", Duration.ofHours(1)).command(Command.of("true")));
      house
          .map(
              IntStream.range(0, ENDED_COUNT).boxed().toList(),
              (runtime, input) -> 1 / (input % 10))
          .forEach(outcome -> {});
      TaskOptions unplaceable = TaskOptions.defaults().requireLabel("absent", "label");
      TaskHandle<?> last = null;
      for (int i = 0; i < QUEUED_COUNT; i++) {
        last = house.submit(runtime -> 0, unplaceable);
      }
      last.awaitAccepted();
      DashboardHttpClient httpClient = new DashboardHttpClient(dashboard.url());
      Wait.until(
          "the overview to show the queue length",
          () ->
              httpClient
                  .sendGet("/")
                  .body()
                  .contains(String.format(Locale.ROOT, "\"queued\">%,d<", QUEUED_COUNT)));

      for (String page :
          List.of(
              "/?span=1h",
              "/tasks",
              "/tasks?before=" + (ENDED_COUNT + 100),
              "/tasks?state=failed",
              "/tasks?name=nothing",
              "/tasks/" + last.id(),
              "/batches",
              "/failures",
              "/agents",
              "/timeline?span=1h",
              "/schedules",
              "/schedule?name=hourly")) {
        long startMillis = Threads.getMonotonicMillis();
        Response first = httpClient.sendGet(page);
        long firstResponseMillis = Threads.getMonotonicMillis();
        Response second = httpClient.sendGet(page);
        System.out.printf(
            "%-24s %4d ms, in a second tab %4d ms, %3d kB%n",
            page,
            firstResponseMillis - startMillis,
            Threads.getMonotonicMillis() - firstResponseMillis,
            first.body().length() / 1000);

        assertThat(List.of(first.status(), second.status())).as(page).containsOnly(200);
        assertThat(first.body().length()).as(page).isLessThan(MAX_PAGE_CHARS);
      }

      var unused = house.close(Duration.ZERO);
    }
  }
}
