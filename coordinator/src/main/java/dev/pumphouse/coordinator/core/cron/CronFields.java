package dev.pumphouse.coordinator.core.cron;

import com.cronutils.model.Cron;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.field.CronFieldName;
import com.cronutils.model.field.expression.And;
import com.cronutils.model.field.expression.Between;
import com.cronutils.model.field.expression.Every;
import com.cronutils.model.field.expression.FieldExpression;
import com.cronutils.model.field.expression.On;
import com.cronutils.parser.CronParser;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.temporal.ChronoUnit;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The local times that five crontab fields match. cron-utils parses the fields, and this class
 * matches them as bit sets, which is fast enough for the core's thread, has no search limit for a
 * rare date, and treats Sunday and the two day fields as cron does.
 */
final class CronFields {
  private static final int SUNDAY = 7;

  /**
   * Unlike the library's own UNIX dialect, this parser distinguishes 7 from 0, so that 0-7 is a
   * week.
   */
  private static final CronParser PARSER =
      new CronParser(
          CronDefinitionBuilder.defineCron()
              .withMinutes()
              .withValidRange(0, 59)
              .and()
              .withHours()
              .withValidRange(0, 23)
              .and()
              .withDayOfMonth()
              .withValidRange(1, 31)
              .and()
              .withMonth()
              .withValidRange(1, 12)
              .and()
              .withDayOfWeek()
              .withValidRange(0, SUNDAY)
              .and()
              .instance());

  /** The library would also accept other dialects, and ignore the end of "1-2-3". */
  private static final Pattern ITEM =
      Pattern.compile("(\\*|(\\d{1,2}|[A-Za-z]{3})(-(\\d{1,2}|[A-Za-z]{3}))?)(/\\d{1,2})?");

  private final BitSet minutes;
  private final BitSet hours;
  private final BitSet days;
  private final BitSet months;
  private final BitSet weekdays;
  private final boolean eitherDayMatches;

  CronFields(String expression) {
    String[] fields = expression.split("\\s+", -1);
    try {
      checkSyntax(fields);
      Cron cron = PARSER.parse(String.join(" ", fields));
      minutes = parseValues(cron, CronFieldName.MINUTE, 0, 59);
      hours = parseValues(cron, CronFieldName.HOUR, 0, 23);
      days = parseValues(cron, CronFieldName.DAY_OF_MONTH, 1, 31);
      months = parseValues(cron, CronFieldName.MONTH, 1, 12);
      weekdays = parseValues(cron, CronFieldName.DAY_OF_WEEK, 0, SUNDAY);
    } catch (RuntimeException e) {
      throw RequestRejectedException.invalid(
          "\"" + expression + "\" is not a cron expression: " + e.getMessage());
    }
    weekdays.set(SUNDAY, weekdays.get(0) || weekdays.get(SUNDAY));
    eitherDayMatches = !fields[2].startsWith("*") && !fields[4].startsWith("*");
    // A date that exists falls on every day of the week in some year.
    if (!eitherDayMatches
        && months.stream().allMatch(month -> Month.of(month).maxLength() < days.nextSetBit(0))) {
      throw RequestRejectedException.invalid(
          "\"" + expression + "\" never fires: those months have no such day");
    }
  }

  private static void checkSyntax(String[] fields) {
    if (fields.length != 5) {
      throw new IllegalArgumentException(
          "it needs five fields (minute, hour, day of the month, month, day of the week), or a"
              + " nickname such as @daily");
    }
    for (String field : fields) {
      for (String item : field.split(",", 100)) {
        if (!ITEM.matcher(item).matches()) {
          throw new IllegalArgumentException(
              "\"" + item + "\" is not *, a number, a name or a range, with or without a /step");
        }
      }
    }
  }

  private static BitSet parseValues(Cron cron, CronFieldName field, int min, int max) {
    BitSet values = new BitSet();
    FieldExpression fieldExpression = cron.retrieve(field).getExpression();
    for (FieldExpression item :
        fieldExpression instanceof And list ? list.getExpressions() : List.of(fieldExpression)) {
      FieldExpression range = item instanceof Every every ? every.getExpression() : item;
      int step = item instanceof Every every ? every.getPeriod().getValue() : 1;
      int from = min;
      int to = max;
      if (range instanceof On on) {
        from = on.getTime().getValue();
        to = item instanceof Every ? max : from;
      } else if (range instanceof Between between) {
        from = (Integer) between.getFrom().getValue();
        to = (Integer) between.getTo().getValue();
      }
      if (field == CronFieldName.DAY_OF_WEEK && from > to) { // Sunday is at both ends of a week.
        if (from == SUNDAY) {
          from = 0;
        } else if (to == 0) {
          to = SUNDAY;
        }
      }
      if (from < min || from > to || to > max || step < 1) {
        throw new IllegalArgumentException(
            "\"" + item.asString() + "\" must be an ascending range within " + min + "-" + max);
      }
      for (int value = from; value <= to; value += step) {
        values.set(value);
      }
    }
    return values;
  }

  LocalDateTime findMatchAfter(LocalDateTime local) {
    LocalDateTime from = local.truncatedTo(ChronoUnit.MINUTES).plusMinutes(1);
    LocalDate date = from.toLocalDate();
    if (matches(date)) {
      int minute = hours.get(from.getHour()) ? minutes.nextSetBit(from.getMinute()) : -1;
      if (minute >= 0) {
        return from.withMinute(minute);
      }
      int hour = hours.nextSetBit(from.getHour() + 1);
      if (hour >= 0) {
        return date.atTime(hour, minutes.nextSetBit(0));
      }
    }
    do {
      date =
          months.get(date.getMonthValue())
              ? date.plusDays(1)
              : date.withDayOfMonth(1).plusMonths(1);
    } while (!matches(date));
    return date.atTime(hours.nextSetBit(0), minutes.nextSetBit(0));
  }

  private boolean matches(LocalDate date) {
    boolean day = days.get(date.getDayOfMonth());
    boolean weekday = weekdays.get(date.getDayOfWeek().getValue());
    return months.get(date.getMonthValue()) && (eitherDayMatches ? day || weekday : day && weekday);
  }
}
