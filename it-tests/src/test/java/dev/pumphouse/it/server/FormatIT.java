package dev.pumphouse.it.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.ScheduleStatus;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.coordinator.store.sql.Database;
import dev.pumphouse.coordinator.store.sql.Sqlite;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Stores of format 1 stay readable. If a test fails, fix the reader and keep the fixture. */
class FormatIT {
  @TempDir Path directory;

  /** Returns the store's settings. */
  private Map<String, String> installFixture(String name) throws IOException {
    Path dataDirectory = Files.createDirectory(directory.resolve("coordinator"));
    Servers.copyFixture(name, dataDirectory);
    try (Database database = Database.openExisting(Sqlite.in(dataDirectory))) {
      return database.readSettings();
    }
  }

  @Test
  void storeOfFormatOneIsServedWithAllItsContent() throws IOException {
    assertThat(installFixture("format-1.db"))
        .containsOnlyKeys("format", "snapshot")
        .containsEntry("format", "1");

    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house =
            cluster.connect(Servers.createBuilderWithoutCode().session(FormatFixture.SESSION))) {
      cluster.startAgent("one", 1, "--label", "reads=fixture");
      house.awaitAll();

      Map<String, TaskHandle<?>> unread = new HashMap<>();
      house.pollCompleted().forEach(task -> unread.put(task.name(), task));
      assertThat(unread).hasSize(5);
      assertThat(unread.get("queued").result()).isEqualTo(42);
      for (String storeSection : List.of("snapshot", "journal")) {
        assertThat(unread.get("completed in " + storeSection).result())
            .isEqualTo(FormatFixture.LONG_RESULT);
        assertThat(unread.get("failed in " + storeSection).state()).isEqualTo(TaskState.FAILED);
      }

      long finishedCount = house.stats().finishedEver();
      assertThat(FormatFixture.startBatch(house).stream().map(outcome -> outcome.result().stdout()))
          .containsExactly("c");
      assertThat(house.stats().finishedEver()).as("no input ran again").isEqualTo(finishedCount);

      ScheduleStatus schedule = house.schedules().status("yearly");
      assertThat(schedule.when()).isEqualTo("0 0 1 1 * Europe/Madrid");
      assertThat(schedule.paused()).isTrue();
    }
  }

  @Test
  void pathsSpilledResultsKeysAndScheduledLambdasOfFormatOneAreServed() throws IOException {
    assertThat(installFixture("format-1-values.db")).isEqualTo(Map.of("format", "1"));

    try (RealCluster cluster = new RealCluster(directory);
        Pumphouse house = cluster.connect(Servers.createBuilderWithoutCode().session("fixture"))) {
      cluster.startAgent("one", 1);
      house.awaitAll();

      Map<String, TaskHandle<?>> unread = new HashMap<>();
      house.pollCompleted().forEach(task -> unread.put(task.name(), task));
      assertThat(unread).containsOnlyKeys("path", "spilled");
      assertThat(unread.get("path").result()).isEqualTo(List.of(Path.of("/srv/shop/report.pdf")));
      assertThat(
              house.runScript("return runtime.getValue(Object.class, \"files\");", "read").await())
          .isEqualTo(List.of(Path.of("/srv/shop/orders.csv")));
      assertThat(unread.get("spilled").result()).isEqualTo("long ".repeat(400));

      TaskHandle<?> duplicate =
          house.runScript(
              "return \"ran again\";",
              "duplicate",
              TaskOptions.defaults().idempotencyKey("order-17"));
      assertThat(duplicate.await()).isEqualTo("long ".repeat(400));

      house.schedules().trigger("report");
      Wait.until(
          "the output of the stored lambda",
          () ->
              house.schedules().history("report").stream()
                  .anyMatch(run -> run.output().contains("report of orders.csv")));
    }
  }
}
