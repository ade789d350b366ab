package dev.pumphouse.client;

import dev.pumphouse.proto.ScheduleInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * The status of a schedule.
 *
 * @param next the next five due times; none while the schedule is paused
 * @param liveTask the id of the pass that is waiting or running
 * @param waiting how long that pass has waited for a slot, if it still does
 */
public record ScheduleStatus(
    String name,
    String when,
    String what,
    boolean paused,
    List<Instant> next,
    Optional<String> liveTask,
    Duration waiting,
    Optional<Instant> lastSuccess) {
  static ScheduleStatus of(ScheduleInfo info) {
    return new ScheduleStatus(
        info.getName(),
        info.getWhen(),
        info.getWhat(),
        info.getPaused(),
        info.getNextList().stream().map(Instant::ofEpochMilli).toList(),
        Optional.of(info.getLiveTask()).filter(id -> !id.isEmpty()),
        Duration.ofMillis(info.getWaitingMillis()),
        SchedulePass.toOptionalInstant(info.getLastSuccessAt()));
  }
}
