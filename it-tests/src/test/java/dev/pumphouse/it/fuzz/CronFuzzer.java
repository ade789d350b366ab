package dev.pumphouse.it.fuzz;

import static com.google.common.base.Verify.verify;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.coordinator.core.cron.Recurrence;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.proto.ScheduleSpec;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;

/** Cron expressions. An input is an expression, and optionally a newline and a time zone. */
public final class CronFuzzer implements FuzzTarget {
  /** Just before the start of daylight saving time in Europe. */
  private static final long START_MILLIS = Instant.parse("2026-03-29T00:58:00Z").toEpochMilli();

  /** Matches the messages of the JVM's own runtime exceptions. */
  private static final Pattern INTERNAL_ERROR =
      Pattern.compile("\\bnull$|cannot be cast|out of bounds");

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    new CronFuzzer().checkInput(input);
  }

  @Override
  public List<byte[]> createSeeds() {
    return FuzzTarget.encodeTexts(
        "* * * * *",
        "@daily\nUTC",
        "30 2 * * SUN\nEurope/Madrid",
        "*/15 */2 29 FEB *\nAustralia/Lord_Howe",
        "0,5-20/3 9-17 1,15 jan-jun MON-FRI\nAmerica/Sao_Paulo",
        "5/10 0 */31 * 0-7\n+05:45");
  }

  @Override
  public boolean checkInput(byte[] input) {
    String[] lines = new String(input, UTF_8).split("\n", 2);
    ScheduleSpec spec =
        ScheduleSpec.newBuilder()
            .setCron(lines[0])
            .setZone(lines.length > 1 ? lines[1] : "")
            .build();
    Recurrence recurrence;
    try {
      recurrence = Recurrence.of(spec);
    } catch (RequestRejectedException e) {
      String reason = e.getMessage().substring(e.getMessage().lastIndexOf('"') + 1);
      verify(!INTERNAL_ERROR.matcher(reason).find(), "the error names no cause: %s", e);
      return false;
    }
    long due = START_MILLIS;
    for (int count = 0; count < 5; count++) {
      long nextDue = recurrence.getNextDue(due);
      verify(nextDue > due, "the due time after %s is %s", due, nextDue);
      verify(
          recurrence.getNextDue(nextDue - 1) == nextDue,
          "the due time %s depends on the start",
          nextDue);
      due = nextDue;
    }
    return true;
  }
}
