package dev.pumphouse.coordinator.core.cron;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Crontab syntax, and zone offset transitions. */
class CronRecurrenceTest {
  private static List<ZonedDateTime> listDueTimes(
      String expression, String zone, String after, int count) {
    Recurrence recurrence = new CronRecurrence(expression, zone);
    return LongStream.iterate(
            OffsetDateTime.parse(after).toInstant().toEpochMilli(), recurrence::getNextDue)
        .skip(1)
        .limit(count)
        .mapToObj(millis -> Instant.ofEpochMilli(millis).atZone(ZoneId.of(zone)))
        .toList();
  }

  private static List<String> formatDueTimes(
      String expression, String zone, String after, int count) {
    return listDueTimes(expression, zone, after, count).stream()
        .map(DateTimeFormatter.ofPattern("dd HH:mmxxx")::format)
        .toList();
  }

  /** From Monday 4 January 2027, at noon. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0 0 * * 5-7         | MM-dd      | 01-08, 01-09, 01-10, 01-15
          0 0 * * SAT-SUN     | MM-dd      | 01-09, 01-10, 01-16
          0 0 * * sun-tue     | MM-dd      | 01-05, 01-10, 01-11, 01-12, 01-17
          0 0 * * 0-7         | MM-dd      | 01-05, 01-06, 01-07, 01-08, 01-09, 01-10, 01-11
          0 0 * * 6-0         | MM-dd      | 01-09, 01-10, 01-16
          0 0 * * 0           | MM-dd      | 01-10, 01-17
          0 0 * * 7           | MM-dd      | 01-10, 01-17
          0 0 * * Wed,FRI     | MM-dd      | 01-06, 01-08, 01-13
          0 0 * * MON-FRI/2   | MM-dd      | 01-06, 01-08, 01-11
          0 0 * * */3         | MM-dd      | 01-06, 01-09, 01-10, 01-13
          0 0 1 jul-SEP/2 *   | MM-dd      | 07-01, 09-01, 07-01
          0 0 1 */5 *         | MM-dd      | 06-01, 11-01, 01-01
          0 0 */10 * *        | MM-dd      | 01-11, 01-21, 01-31, 02-01
          0 0 31 * *          | MM-dd      | 01-31, 03-31, 05-31
          0 0 13 * FRI        | MM-dd      | 01-08, 01-13, 01-15
          0 0 1-31 * FRI      | MM-dd      | 01-05, 01-06
          0 0 */2 * FRI       | MM-dd      | 01-15, 01-29, 02-05
          0 0 30 2 MON        | MM-dd      | 02-01, 02-08
          0 0 29 2 *          | yyyy-MM-dd | 2028-02-29, 2032-02-29
          0 0 29 2 */7        | yyyy-MM-dd | 2032-02-29, 2060-02-29, 2088-02-29, 2128-02-29
          */25 * * * *        | HH:mm      | 12:25, 12:50, 13:00
          5/20 * * * *        | HH:mm      | 12:05, 12:25, 12:45, 13:05
          1-5/2,58-59 * * * * | HH:mm      | 12:01, 12:03, 12:05, 12:58, 12:59, 13:01
          07  9-17/4 * * *    | HH:mm      | 13:07, 17:07, 09:07
          @hourly             | HH:mm      | 13:00, 14:00
          @DAILY              | MM-dd HH   | 01-05 00, 01-06 00
          @weekly             | MM-dd      | 01-10, 01-17
          @monthly            | MM-dd      | 02-01, 03-01
          @yearly             | yyyy-MM-dd | 2028-01-01, 2029-01-01
          """)
  void firesWhenCronWould(String expression, String format, String expected) {
    List<String> expectedTimes = List.of(expected.split(", "));

    assertThat(listDueTimes(expression, "UTC", "2027-01-04T12:00Z", expectedTimes.size()))
        .map(DateTimeFormatter.ofPattern(format)::format)
        .isEqualTo(expectedTimes);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "* * * *",
        "* * * * * *",
        "60 * * * *",
        "* 24 * * *",
        "* * 0 * *",
        "* * * 13 *",
        "* * * * 8",
        "*/0 * * * *",
        "5-1 * * * *",
        "* * * * FRI-MON",
        "1-2-3 * * * *",
        "1, * * * *",
        "* * L * *",
        "* * ? * *",
        "* * * * 5#2",
        "* * * MON *",
        "JAN * * * *",
        "* * * * XYZ",
        "@reboot"
      })
  void invalidCrontabSyntaxIsRejected(String expression) {
    assertThatThrownBy(() -> new CronRecurrence(expression, "UTC"))
        .isInstanceOf(RequestRejectedException.class)
        .hasMessageContaining("is not a cron expression");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0 0 30 2 *", "* * 31 4,6,9,11 *", "0 0 30-31 FEB */2"})
  void expressionThatNeverFiresIsRejected(String expression) {
    assertThatThrownBy(() -> new CronRecurrence(expression, "UTC"))
        .isInstanceOf(RequestRejectedException.class)
        .hasMessageContaining("never fires");
  }

  @ParameterizedTest
  @CsvSource({
    "30 2 * * *, Europe/Madrid",
    "0 0 * * *, America/Santiago",
    "30 23 * * *, America/Santiago"
  })
  void dailyScheduleFiresOnceOnEachLocalDayOfAYear(String expression, String zone) {
    List<ZonedDateTime> dueTimes = listDueTimes(expression, zone, "2024-01-01T12:00Z", 366);
    LocalDate first = dueTimes.get(0).toLocalDate();

    assertThat(dueTimes)
        .map(ZonedDateTime::toLocalDate)
        .isEqualTo(first.datesUntil(first.plusDays(366)).toList());
  }

  @Test
  void timeInAGapFiresAtTheTransitionAndTimeInAnOverlapFiresAtTheEarlierInstant() {
    assertThat(formatDueTimes("30 2 * * *", "Europe/Madrid", "2024-03-30T12:00Z", 2))
        .containsExactly("31 03:00+02:00", "01 02:30+02:00");
    assertThat(formatDueTimes("30 2 * * *", "Europe/Madrid", "2024-10-26T12:00Z", 2))
        .containsExactly("27 02:30+02:00", "28 02:30+01:00");
  }

  @Test
  void expressionForEveryHourFollowsElapsedTime() {
    assertThat(formatDueTimes("30 * * * *", "Europe/Madrid", "2024-03-31T01:00+01:00", 2))
        .containsExactly("31 01:30+01:00", "31 03:30+02:00");
    assertThat(formatDueTimes("30 * * * *", "Europe/Madrid", "2024-10-27T02:00+02:00", 3))
        .containsExactly("27 02:30+02:00", "27 02:30+01:00", "27 03:30+01:00");
  }
}
