package dev.pumphouse.client;

import dev.pumphouse.client.core.tasks.ProtoConversions;
import dev.pumphouse.proto.ScheduleRun;
import java.time.Instant;
import java.util.Optional;

/**
 * A row of a schedule's history.
 *
 * @param count how many due times the row represents: more than one only if they were missed
 * @param state how the pass ended, if there was one
 * @param location the directory, program or class path that the pass ran from, with links resolved
 * @param output the tail of the pass's log
 */
public record SchedulePass(
    Verdict verdict,
    Reason reason,
    Instant dueAt,
    long count,
    Optional<Instant> dispatchedAt,
    Optional<Instant> endedAt,
    Optional<TaskState> state,
    Optional<TaskError> error,
    String agent,
    String location,
    String output) {
  public enum Verdict {
    RAN,
    /** An earlier pass was still live. */
    SKIPPED,
    /** The coordinator was down, or no slot was free before the deadline. */
    MISSED
  }

  public enum Reason {
    DUE,
    TRIGGER,
    CATCH_UP
  }

  static SchedulePass of(ScheduleRun run) {
    return new SchedulePass(
        Verdict.valueOf(run.getVerdict().name().substring("VERDICT_".length())),
        Reason.valueOf(run.getReason().name().substring("REASON_".length())),
        Instant.ofEpochMilli(run.getDueAt()),
        run.getCount(),
        toOptionalInstant(run.getDispatchedAt()),
        toOptionalInstant(run.getEndedAt()),
        run.getStateValue() == 0
            ? Optional.empty()
            : Optional.of(ProtoConversions.toTaskState(run.getStateValue())),
        run.hasFailure()
            ? Optional.of(ProtoConversions.toTaskError(run.getFailure()))
            : Optional.empty(),
        run.getAgent(),
        run.getLocation(),
        run.getOutput());
  }

  static Optional<Instant> toOptionalInstant(long millis) {
    return millis == 0 ? Optional.empty() : Optional.of(Instant.ofEpochMilli(millis));
  }
}
