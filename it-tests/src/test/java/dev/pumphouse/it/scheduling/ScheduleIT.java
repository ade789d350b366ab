package dev.pumphouse.it.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.SchedulePass;
import dev.pumphouse.client.SchedulePass.Verdict;
import dev.pumphouse.client.ScheduleStatus;
import dev.pumphouse.client.Schedules;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Javac;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Schedules on a real coordinator and agent, through the Java API. */
class ScheduleIT {
  private static final Duration NEVER_DUE = Duration.ofDays(30);

  @TempDir static Path clusterDirectory;
  private static RealCluster cluster;

  @TempDir Path directory;

  @BeforeAll
  static void startCluster() {
    cluster = new RealCluster(clusterDirectory);
    cluster.startAgent("one", 3);
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  @AfterEach
  void removeSchedules() {
    try (Pumphouse house = connect()) {
      house.schedules().list().forEach(schedule -> house.schedules().remove(schedule.name()));
    }
  }

  private static Pumphouse connect() {
    return cluster.connect(ClusterMode.builder());
  }

  private static List<SchedulePass> awaitHistory(Schedules schedules, String name, int runCount) {
    Wait.until(
        runCount + " runs in the history of " + name,
        () -> schedules.history(name).size() >= runCount);
    return schedules.history(name);
  }

  private static SchedulePass triggerAndAwaitRun(Schedules schedules, String name) {
    int previousRunCount = schedules.history(name).size();
    schedules.trigger(name);
    return awaitHistory(schedules, name, previousRunCount + 1).get(0);
  }

  @Test
  void commandScriptAndTaskRunWithNoClientConnected() {
    String markerPrefix = directory.resolve("ran-").toString();
    Duration period = Duration.ofSeconds(3);
    try (Pumphouse house = connect()) {
      TaskOptions labelled = TaskOptions.defaults().requireLabel("joins", "later");
      house
          .schedules()
          .add(
              Schedule.every("command", period)
                  .options(labelled)
                  .command(Command.of("touch", markerPrefix + "command")));
      house
          .schedules()
          .add(
              Schedule.every("script", period)
                  .options(labelled)
                  .script("new java.io.File(\"" + markerPrefix + "script\").createNewFile();"));
      house
          .schedules()
          .add(
              Schedule.every("task", period)
                  .options(labelled)
                  .task(runtime -> Files.writeString(Path.of(markerPrefix + "task"), "")));
    }

    cluster.startAgent("late", 3, "--label", "joins=later");

    for (String kind : List.of("command", "script", "task")) {
      Wait.until("a run of the " + kind, () -> Files.exists(Path.of(markerPrefix + kind)));
    }
    cluster.getAgents().get(1).close();
  }

  @Test
  void everyRunResolvesTheSymbolicLinkAndRecordsItsLocation() throws IOException {
    Path current = directory.resolve("current");
    try (Pumphouse house = connect()) {
      Schedules schedules = house.schedules();
      schedules.add(
          Schedule.every("directory", NEVER_DUE)
              .directory(current)
              .command(Command.of("cat", "version")));
      schedules.add(
          Schedule.every("program", NEVER_DUE)
              .command(Command.of(current.resolve("report").toString())));
      schedules.add(
          Schedule.every("classes", NEVER_DUE)
              .agentClassPath(current.resolve("classes").toString())
              .script("System.out.println(shop.Release.VERSION);"));

      for (String version : List.of("v1", "v2")) {
        Path release = createRelease(version);
        Files.deleteIfExists(current);
        Files.createSymbolicLink(current, release);
        for (String name : List.of("directory", "program", "classes")) {
          SchedulePass run = triggerAndAwaitRun(schedules, name);
          assertThat(run.error()).as(name).isEmpty();
          assertThat(run.output()).as(name).isEqualTo(version + "\n");
          assertThat(run.location()).as(name).startsWith(release.toRealPath().toString());
        }
      }
    }
  }

  /** The release's class has a constant, which a script that is compiled only once would inline. */
  private Path createRelease(String version) throws IOException {
    Path release = Files.createDirectory(directory.resolve(version));
    Files.writeString(release.resolve("version"), version + "\n");
    Path program =
        Files.writeString(release.resolve("report"), "#!/bin/sh\necho " + version + "\n");
    Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
    Path source =
        Files.writeString(
            release.resolve("Release.java"),
            "package shop; public class Release { public static final String VERSION = \""
                + version
                + "\"; }");
    Javac.compile("-d", release.resolve("classes"), source);
    return release;
  }

  @Test
  void hungRunIsKilledAtItsDeadlineAndTheFailureCommandRuns() {
    Path alert = directory.resolve("alert");
    try (Pumphouse house = connect()) {
      house
          .schedules()
          .add(
              Schedule.every("hangs", NEVER_DUE)
                  .timeout(Duration.ofMillis(500))
                  .command(Command.shell("trap '' TERM; sleep 600"))
                  .onFailure(
                      Command.shell(
                          "echo $PUMPHOUSE_SCHEDULE $PUMPHOUSE_STATE > $1.new && mv $1.new $1",
                          alert.toString())));

      assertThat(triggerAndAwaitRun(house.schedules(), "hangs").state())
          .contains(TaskState.TIMED_OUT);
      Wait.until("the failure command to run", () -> Files.exists(alert));
      assertThat(alert).hasContent("hangs TIMED_OUT");
    }
  }

  @Test
  void runAndScheduleSurviveASigkillOfTheCoordinator() throws IOException {
    Path starts = directory.resolve("starts");
    Path latch = directory.resolve("latch");
    try (Pumphouse house = connect()) {
      Schedules schedules = house.schedules();
      schedules.add(Schedule.every("ticks", Duration.ofMillis(300)).command(Command.of("true")));
      schedules.add(
          Schedule.every("long", NEVER_DUE)
              .command(
                  Command.shell(
                      "echo started >> $1; until [ -e $2 ]; do sleep 0.05; done",
                      starts.toString(),
                      latch.toString())));
      schedules.trigger("long");
      Wait.until("the run to start", () -> Files.exists(starts));

      cluster.getCoordinator().close();
      cluster.startCoordinator();
      Instant restartTime = Instant.now();
      assertThat(schedules.status("long").liveTask()).isPresent();
      Files.createFile(latch);

      assertThat(awaitHistory(schedules, "long", 1).get(0).state()).contains(TaskState.COMPLETED);
      assertThat(starts).hasContent("started");
      Wait.until(
          "a run after the restart",
          () -> schedules.status("ticks").lastSuccess().filter(restartTime::isBefore).isPresent());
    }
  }

  @Test
  void addingAScheduleAgainUpdatesItAndKeepsItsHistory() {
    try (Pumphouse house = connect()) {
      Schedules schedules = house.schedules();
      schedules.add(Schedule.every("report", NEVER_DUE).command(Command.of("echo", "old")));
      schedules.pause("report");
      triggerAndAwaitRun(schedules, "report");

      ScheduleStatus updated =
          schedules.add(
              Schedule.cron("report", "30 2 * * MON-FRI", ZoneId.of("Europe/Madrid"))
                  .command(Command.of("echo", "new")));
      triggerAndAwaitRun(schedules, "report");

      assertThat(updated.when()).isEqualTo("30 2 * * MON-FRI Europe/Madrid");
      assertThat(schedules.history("report"))
          .allMatch(run -> run.verdict() == Verdict.RAN)
          .extracting(SchedulePass::output)
          .containsExactly("new\n", "old\n");
      assertThat(schedules.resume("report").next()).hasSize(5);
    }
  }

  @Test
  void invalidSchedulesAreRejectedWithTheCause() {
    Command command = Command.of("true");
    try (Pumphouse house = connect()) {
      Schedules schedules = house.schedules();

      assertThatThrownBy(
              () ->
                  schedules.add(Schedule.cron("a", "0 0 30 2 *", ZoneOffset.UTC).command(command)))
          .hasMessageContaining("never fires");
      assertThatThrownBy(
              () ->
                  schedules.add(
                      Schedule.every("a", Duration.ofMinutes(1))
                          .timeout(Duration.ofMinutes(2))
                          .command(command)))
          .hasMessageContaining("must be shorter than the period");
      assertThatThrownBy(() -> schedules.add(Schedule.every("a", NEVER_DUE)))
          .hasMessageContaining("nothing to run");
      assertThatThrownBy(() -> schedules.trigger("a"))
          .hasMessageContaining("there is no schedule \"a\"");
    }
  }
}
