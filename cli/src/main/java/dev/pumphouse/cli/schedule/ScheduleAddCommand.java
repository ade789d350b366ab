package dev.pumphouse.cli.schedule;

import dev.pumphouse.cli.output.TerminalText;
import dev.pumphouse.cli.output.TimeFormats;
import dev.pumphouse.cli.work.CommonTaskOptions;
import dev.pumphouse.cli.work.ProgramOptions;
import dev.pumphouse.cli.work.ScriptFile;
import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.proto.ScheduleInfo;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "add",
    header = "Add a schedule, or update the one of that name, and print its next due times.",
    description = "Give --every or --cron, and a command after -- or a --script.")
final class ScheduleAddCommand extends ScheduleCommand.NamedScheduleCommand {
  @Mixin CommonTaskOptions commonOptions = new CommonTaskOptions();
  @Mixin ProgramOptions program = new ProgramOptions();

  @Option(
      names = "--every",
      paramLabel = "DURATION",
      description = "The period, such as 60s or 1h.")
  @Nullable Duration period;

  @Option(
      names = "--cron",
      paramLabel = "EXPR",
      description = "Five crontab fields, or a nickname such as @daily.")
  @Nullable String cron;

  @Option(
      names = "--zone",
      paramLabel = "ZONE",
      description = "For --cron, such as Europe/Madrid. Default: UTC.")
  @Nullable String zone;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description =
          "From the due time until the run has ended. Default: a little under the period.")
  @Nullable Duration timeout;

  @Option(
      names = "--jitter",
      paramLabel = "DURATION",
      description = "Delay each run by up to this long, at random.")
  @Nullable Duration jitter;

  @Option(
      names = "--no-catch-up",
      description = "Start no catch-up run after the coordinator was down.")
  boolean noCatchUp;

  @Option(
      names = "--on-failure",
      paramLabel = "SHELL_COMMAND",
      description =
          "Run this after each schedule run that does not complete. It gets PUMPHOUSE_SCHEDULE,"
              + " PUMPHOUSE_FAILED_TASK, PUMPHOUSE_STATE and PUMPHOUSE_ERROR.")
  @Nullable String onFailure;

  @Option(
      names = "--script",
      paramLabel = "FILE",
      description =
          "Store this Java script, and run it in place of a command; - is standard input.")
  @Nullable Path script;

  @Option(
      names = "--classpath",
      paramLabel = "PATH",
      description =
          "For --script: jars and class directories on the agent's host, resolved for each run.")
  List<String> classPath = new ArrayList<>();

  @Option(
      names = "--jvm-option",
      paramLabel = "OPTION",
      description = "For --script: an option for the worker's JVM.")
  List<String> jvmOptions = new ArrayList<>();

  @Parameters(
      index = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments.")
  List<String> commandLine = new ArrayList<>();

  @Override
  protected int run() {
    Schedule schedule = applyOptions(applyAction(createSchedule()));
    PumphouseBuilder builder =
        newSessionBuilder().workerJvmOptions(jvmOptions.toArray(String[]::new));
    commonOptions.addEnvironmentTo(builder);
    try (Pumphouse house = connectSession(builder)) {
      var unused = house.schedules().add(schedule);
    }
    ScheduleInfo saved =
        callControl(control -> control.getSchedule(toNameRequest(name))).getSchedule();
    return printSchedule(saved, describeSchedule(saved));
  }

  private Schedule createSchedule() {
    if (cron != null && period == null) {
      return Schedule.cron(name, cron, parseZone());
    }
    if (cron != null || period == null) {
      throw new IllegalArgumentException("give either --every DURATION or --cron EXPR");
    }
    if (zone != null) {
      throw new IllegalArgumentException("--zone is for --cron: a period is the same everywhere");
    }
    return Schedule.every(name, period);
  }

  private ZoneId parseZone() {
    try {
      return ZoneId.of(zone == null ? "UTC" : zone);
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(
          "\"" + zone + "\" is not a time zone such as Europe/Madrid or UTC", e);
    }
  }

  private Schedule applyAction(Schedule schedule) {
    if (commandLine.isEmpty() == (script == null)) {
      throw new IllegalArgumentException("give either a command, after --, or --script FILE");
    }
    if (script != null) {
      if (program.shell || program.grace != null) {
        throw new IllegalArgumentException(
            "--shell and --grace are for a command, not for --script");
      }
      return schedule
          .script(ScriptFile.readSource(script))
          // Picocli would not split between two quote characters.
          .agentClassPath(
              classPath.stream()
                  .flatMap(Pattern.compile(":")::splitAsStream)
                  .toArray(String[]::new));
    }
    if (!classPath.isEmpty() || !jvmOptions.isEmpty()) {
      throw new IllegalArgumentException("--classpath and --jvm-option are for --script");
    }
    return schedule.command(program.buildCommand(commandLine));
  }

  private Schedule applyOptions(Schedule base) {
    Schedule schedule = base.options(commonOptions.buildTaskOptions());
    schedule = timeout == null ? schedule : schedule.timeout(timeout);
    schedule = jitter == null ? schedule : schedule.jitter(jitter);
    schedule = noCatchUp ? schedule.skipCatchUp() : schedule;
    schedule = program.directory == null ? schedule : schedule.directory(program.directory);
    return onFailure == null ? schedule : schedule.onFailure(Command.shell(onFailure));
  }

  private String describeSchedule(ScheduleInfo saved) {
    StringJoiner text = new StringJoiner("\n");
    text.add(
        TerminalText.escapeLine(
            "Saved " + saved.getName() + " (" + saved.getWhen() + "): " + saved.getWhat()));
    text.add(saved.getPaused() ? "It is paused." : "Next due times:");
    ZoneId displayZone = cron == null ? ZoneId.systemDefault() : parseZone();
    saved
        .getNextList()
        .forEach(due -> text.add("  " + TimeFormats.formatWithOffset(due, displayZone)));
    return text.toString();
  }
}
