package dev.pumphouse.it.cli;

import static dev.pumphouse.it.cli.CliExtension.Target.CLUSTER;
import static dev.pumphouse.it.cli.CliExtension.Target.EMBEDDED;
import static dev.pumphouse.it.cli.CliExtension.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The commands that query or modify a cluster. Queries use the read-only ticket. */
@Execution(ExecutionMode.CONCURRENT)
class AdminCommandsIT {
  @RegisterExtension static final CliExtension CLI = new CliExtension();

  @TempDir Path directory;

  private static Pumphouse connect(String session) {
    return CLI.getCluster().connect(Pumphouse.builder().classPath(List.of()).session(session));
  }

  private static ProcessBuilder createReadOnlyCommand(Object... arguments) {
    ProcessBuilder builder = CLI.createCommand(CLUSTER, arguments);
    builder
        .environment()
        .put(
            "PUMPHOUSE_TICKET",
            CLI.getCluster().getDataDirectory().resolve("readonly.ticket").toString());
    // A failure command's environment has PUMPHOUSE_STATE, which must not filter the tasks.
    builder.environment().put("PUMPHOUSE_STATE", "LOST");
    return builder;
  }

  private static String runQuery(Object... arguments) {
    return CLI.run(createReadOnlyCommand(arguments)).awaitSuccess().readStdout();
  }

  private static JsonElement runJsonQuery(Object... arguments) {
    return JsonParser.parseString(runQuery(arguments));
  }

  private static String runAction(Object... arguments) {
    return CLI.run(CLUSTER, arguments).awaitSuccess().readStdout();
  }

  @Test
  void statusShowsAgentsInTableAndJson() {
    assertThat(runQuery("status"))
        .containsPattern("AGENT +STATE .*\n(.*\n)*one +ready +\\d +6 +\\d+ +disk=ssd");

    JsonObject status = runJsonQuery("status", "--json").getAsJsonObject();
    assertThat(status.getAsJsonObject("counts").getAsJsonPrimitive("completed").isNumber())
        .isTrue();
    assertThat(Instant.parse(status.get("now").getAsString())).isBefore(Instant.now());
    assertThat(status.getAsJsonArray("agents").toString()).contains("\"name\":\"one\"");
  }

  @Test
  void tasksAreFilteredAndPagedAndTheirNamesAreEscaped() {
    try (Pumphouse house = connect("paged")) {
      for (String name : List.of("job 1\033]0;x\007\n\u009b", "job 2", "job 3", "other")) {
        house.runCommand(Command.of("false"), TaskOptions.defaults().name(name));
      }
      house.runCommand(Command.of("true"), TaskOptions.defaults().name("job 4"));
      house.awaitAll();

      JsonObject page =
          runJsonQuery(
                  "tasks",
                  "--session",
                  "paged",
                  "--state",
                  "failed",
                  "--name",
                  "job",
                  "--limit",
                  2,
                  "--json")
              .getAsJsonObject();
      assertThat(page.getAsJsonArray("tasks"))
          .map(JsonElement::getAsJsonObject)
          .map(task -> task.get("name").getAsString() + " " + task.get("state").getAsString())
          .containsExactly("job 3 FAILED", "job 2 FAILED");

      List<String> secondPage =
          runQuery("tasks", "--session", "paged", "--before", page.get("next")).lines().toList();
      assertThat(secondPage).hasSize(2);
      assertThat(secondPage.get(1)).contains("job 1\\u001b]0;x\\u0007\\n\\u009b");
      assertThat(secondPage.get(1).indexOf("exit code 1"))
          .isEqualTo(secondPage.get(0).indexOf("NOTE"));
    }
  }

  @Test
  void queuedTaskIsExplainedAndCancelledAndItsSessionRemoved() {
    String id;
    try (Pumphouse house = connect("waiting")) {
      id =
          house
              .runCommand(Command.of("true"), TaskOptions.defaults().requireLabel("gpu", "yes"))
              .awaitAccepted()
              .id();
    }

    assertThat(runQuery("why", id)).startsWith(id + " QUEUED: ").contains("gpu=yes");
    assertRejected(CLI.run(createReadOnlyCommand("cancel", id)), 4, "ticket");
    Program cancel = CLI.run(CLUSTER, "cancel", "999-1", id);
    assertThat(cancel.readStdout()).isEqualTo(id + " has ended: CANCELLED\n");
    assertThat(cancel.awaitExitCode()).isEqualTo(3);

    assertThat(runQuery("sessions")).containsPattern("waiting +detached .* 1 cancelled");
    runAction("sessions", "remove", "waiting");
    assertThat(runQuery("sessions", "list", "--json")).doesNotContain("waiting");
  }

  @Test
  void logIsFollowedUntilTheTaskIsKilled() throws IOException {
    try (Pumphouse house = connect("followed")) {
      Command printingCommand =
          Command.shell(
              "echo first; until test -e go; do sleep 0.05; done; printf 'second\\033\\n"
                  + "' >&2; sleep 600");
      TaskHandle<CommandResult> task =
          house.runCommand(printingCommand.directory(directory)).awaitAccepted();
      try (Program logs =
          Program.start(directory, createReadOnlyCommand("logs", "-f", task.id()))) {
        logs.awaitOutput("first");
        Files.createFile(directory.resolve("go"));
        logs.awaitOutput("second");

        runAction("kill", task.id());

        assertThat(logs.awaitSuccess().readStdout()).isEqualTo("first\nsecond\\u001b\n");
      }
      JsonObject why = runJsonQuery("why", "--json", task.id()).getAsJsonObject();
      assertThat(why.get("state").getAsString()).isEqualTo("KILLED");
      assertThat(why.getAsJsonObject("failure").get("cause").getAsString()).isEqualTo("STOPPED");
    }
  }

  @Test
  void drainedAgentExits() {
    // A separate cluster, so that the other tests' tasks are not placed on this agent.
    try (RealCluster cluster = new RealCluster(directory)) {
      Program agent = cluster.startAgent("leaving", 1);

      assertThat(
              cluster.runCliCommand("drain", "--until-gone", "leaving").awaitSuccess().readStdout())
          .isEqualTo("Agent leaving has left\n");

      assertThat(agent.awaitExitCode()).isZero();
      assertThat(cluster.runCliCommand("agents", "--json").awaitSuccess().readStdout())
          .isEqualTo("[]\n");
      cluster.getCoordinator().close();
      assertRejected(
          cluster.runCliCommand("status", "--wait", "0s"), 4, "cannot reach the coordinator");
    }
  }

  @Test
  void scheduleIsAddedTriggeredPausedAndRemoved() throws IOException {
    String added =
        runAction(
            "schedule",
            "add",
            "nightly",
            "--cron",
            "30 2 1 1 *",
            "--zone",
            "Asia/Tokyo",
            "--dir",
            directory,
            "--on-failure",
            "echo $PUMPHOUSE_SCHEDULE > alarm",
            "--",
            "sh",
            "-c",
            "echo tried; exit 3");
    assertThat(added.lines().filter(line -> line.endsWith("-01-01T02:30:00+09:00"))).hasSize(5);

    runAction("schedule", "trigger", "nightly");
    Path alertFile = directory.resolve("alarm");
    Wait.until(
        "the failure command to run",
        () -> Files.exists(alertFile) && Files.readString(alertFile).equals("nightly\n"));
    assertThat(runQuery("schedule", "history", "nightly", "--output"))
        .containsPattern("trigger +FAILED .* exit code 3\n    tried\n");

    runAction("schedule", "pause", "nightly");
    assertThat(runQuery("schedules")).containsPattern("nightly .* paused ");
    assertThat(runAction("schedule", "resume", "nightly", "--json")).contains("\"paused\":false");
    runAction("schedule", "remove", "nightly");
    assertRejected(
        CLI.run(createReadOnlyCommand("schedule", "history", "nightly")),
        3,
        "there is no schedule");
  }

  @Test
  void scheduledScriptUsesTheClassPathOnTheAgent() throws IOException {
    Files.writeString(
        Files.createDirectory(directory.resolve("classes")).resolve("release"), "seven");
    Path script =
        CLI.createInputFile(
            "runtime.log(new"
                + " String(getClass().getResourceAsStream(\"/release\").readAllBytes()));");

    runAction(
        "schedule",
        "add",
        "scripted",
        "--every",
        "1d",
        "--dir",
        directory,
        "--script",
        script,
        "--classpath",
        "classes");
    try (Pumphouse house = connect("scripted")) {
      var unused = house.schedules().trigger("scripted");
      Wait.until("the schedule run to end", () -> !house.schedules().history("scripted").isEmpty());
    }

    JsonArray history = runJsonQuery("schedule", "history", "scripted", "--json").getAsJsonArray();
    assertThat(history.toString()).contains("\"state\":\"COMPLETED\"");
    assertThat(history.get(0).getAsJsonObject().get("output").getAsString()).isEqualTo("seven\n");
  }

  @Test
  void invalidSchedulesAndTicketsAreRejectedWithTheCause() throws IOException {
    assertRejected(CLI.run(CLUSTER, "schedule", "add", "x", "--", "true"), 2, "--every");
    assertRejected(
        CLI.run(
            CLUSTER, "schedule", "add", "x", "--cron", "@daily", "--zone", "Mars", "--", "true"),
        2,
        "Mars");
    assertRejected(
        CLI.run(CLUSTER, "schedule", "add", "x", "--every", "60s", "--timeout", "2m", "--", "true"),
        2,
        "period");
    assertRejected(
        CLI.run(EMBEDDED, "status", "--ticket", CLI.createInputFile("hello")),
        4,
        "not a valid ticket");
  }
}
