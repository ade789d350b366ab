package dev.pumphouse.examples.outbox;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.SchedulePass;
import dev.pumphouse.client.SchedulePass.Reason;
import dev.pumphouse.client.Schedules;
import dev.pumphouse.client.TaskState;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/**
 * Scheduled and triggered runs never overlap, and each run uses the release that is current when
 * the run starts.
 */
@CommandLine.Command(
    name = "outbox",
    description = "Drains an outbox by schedule and by trigger, across deploys.")
public final class Outbox implements Callable<Integer> {
  private static final String NAME = "outbox";

  @Option(names = "--out", paramLabel = "DIR", description = "For the releases and the messages.")
  Path outputDirectory = Path.of("target", "outbox");

  @Option(
      names = "--period",
      paramLabel = "SECONDS",
      description = "The time between two scheduled runs.")
  int periodSeconds = 60;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Deployment deployment = Deployment.create(outputDirectory, "v1", "v2");
    Schedule drain =
        Schedule.every(NAME, Duration.ofSeconds(periodSeconds))
            .directory(deployment.getCurrentLink())
            .command(Command.of("./drain"));

    try (Pumphouse house = Pumphouse.builder().embedded()) {
      Schedules schedules = house.schedules();
      deployment.deployRelease("v1");
      schedules.add(drain);
      postAndTrigger(schedules, deployment, "password-reset");

      deployment.deployRelease("v2");
      deployment.postMessage("newsletter");
      System.out.println(
          "Posted newsletter, which waits for the schedule: every " + periodSeconds + " s");
      awaitRun(schedules, Reason.DUE, getCurrentTime());

      deployment.deployRelease("v1"); // A rollback. No deploy changes the schedule.
      postAndTrigger(schedules, deployment, "receipt");

      printHistory(schedules.history(NAME), deployment);
    }
    return 0;
  }

  private static void postAndTrigger(Schedules schedules, Deployment deployment, String subject)
      throws IOException, InterruptedException {
    deployment.postMessage(subject);
    Instant posted = getCurrentTime();
    schedules.trigger(NAME);
    System.out.println("Posted " + subject + ", and triggered a run");
    awaitRun(schedules, Reason.TRIGGER, posted);
  }

  /** Waits only so that the example's output is in order: a real application would not wait. */
  private static void awaitRun(Schedules schedules, Reason reason, Instant since)
      throws InterruptedException {
    while (schedules.history(NAME).stream()
        .noneMatch(
            run ->
                run.reason() == reason
                    && run.state().isPresent()
                    && !run.dueAt().isBefore(since))) {
      Thread.sleep(100);
    }
  }

  /** In whole milliseconds, as the history's times are. */
  private static Instant getCurrentTime() {
    return Instant.ofEpochMilli(System.currentTimeMillis());
  }

  private static void printHistory(List<SchedulePass> history, Deployment deployment) {
    System.out.printf("%nDUE AT    REASON   STATE      RAN FROM     OUTPUT%n");
    for (SchedulePass run : history) {
      System.out.printf(
          "%-8tT  %-7s  %-9s  %-11s  %s%n",
          run.dueAt().atZone(ZoneId.systemDefault()),
          run.reason(),
          run.state().map(TaskState::name).orElse(run.verdict().name()),
          run.location().replace(deployment.home() + "/", ""),
          run.output().lines().collect(Collectors.joining(", ")));
    }
  }
}
