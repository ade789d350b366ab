package dev.pumphouse.client;

import dev.pumphouse.client.internal.pump.CoordinatorConnection;
import dev.pumphouse.proto.EmptyMessage;
import dev.pumphouse.proto.Name;
import dev.pumphouse.proto.ScheduleSpec;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.ValueTypes;
import java.util.List;

/**
 * A cluster's schedules. They belong to no session. Each method returns once its change is stored,
 * and throws {@link PumphouseException} with the cause if the change is rejected.
 */
public final class Schedules {
  private final CoordinatorConnection connection;
  private final WorkerProfile profile;
  private final ValueTypes types;

  Schedules(CoordinatorConnection connection, WorkerProfile profile, ValueTypes types) {
    this.connection = connection;
    this.profile = profile;
    this.types = types;
  }

  /** Adds the schedule, or updates the one of that name and keeps its history. */
  public ScheduleStatus add(Schedule schedule) {
    ScheduleSpec spec = schedule.toSpec(profile, types);
    return ScheduleStatus.of(connection.callControl(control -> control.saveSchedule(spec)));
  }

  public List<ScheduleStatus> list() {
    return connection
        .callControl(control -> control.listSchedules(EmptyMessage.getDefaultInstance()))
        .getSchedulesList()
        .stream()
        .map(ScheduleStatus::of)
        .toList();
  }

  public ScheduleStatus status(String name) {
    return ScheduleStatus.of(
        connection.callControl(control -> control.getSchedule(toNameMessage(name))).getSchedule());
  }

  /** The last 100 rows, newest first. */
  public List<SchedulePass> history(String name) {
    return connection
        .callControl(control -> control.getSchedule(toNameMessage(name)))
        .getHistoryList()
        .stream()
        .map(SchedulePass::of)
        .toList();
  }

  /**
   * Starts a pass now or, if one is live, as soon as it ends. Further triggers meanwhile add
   * nothing.
   */
  public ScheduleStatus trigger(String name) {
    return ScheduleStatus.of(
        connection.callControl(control -> control.triggerSchedule(toNameMessage(name))));
  }

  /** Skips due times without recording them. A live pass finishes, and triggers still work. */
  public ScheduleStatus pause(String name) {
    return ScheduleStatus.of(
        connection.callControl(control -> control.pauseSchedule(toNameMessage(name))));
  }

  public ScheduleStatus resume(String name) {
    return ScheduleStatus.of(
        connection.callControl(control -> control.resumeSchedule(toNameMessage(name))));
  }

  /** Kills any live pass, and deletes the schedule and its history. */
  public void remove(String name) {
    var unused = connection.callControl(control -> control.removeSchedule(toNameMessage(name)));
  }

  private static Name toNameMessage(String name) {
    return Name.newBuilder().setName(name).build();
  }
}
