package dev.pumphouse.agent.core;

import static com.google.common.math.LongMath.saturatedAdd;

import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.TaskOutcome;

/** Decides when an attempt must stop, and records the reason before the runner stops it. */
record StopController(AttemptRunner runner) {
  /** A schedule run is killed this long before its deadline, so that it has ended by then. */
  private static final long KILL_MARGIN_MILLIS = 20;

  /** After a pause, the time for the agent's other threads to report what ended during it. */
  private static final long POST_PAUSE_GRACE_MILLIS = 200;

  void requestStop(AssignedAttempt attempt, StopSpec spec, long now) {
    long graceMillis =
        spec.hasGraceMillis()
            ? spec.getGraceMillis()
            : attempt.getKind() == Kind.KIND_COMMAND ? attempt.graceMillis : Long.MAX_VALUE;
    if (spec.getKill() && !attempt.killRequired) {
      attempt.stopReason = null; // A kill overrides an earlier cancel.
    }
    stopAttempt(
        attempt,
        TaskOutcomes.ofStop(spec),
        spec.getKill() ? now : saturatedAdd(now, graceMillis),
        now);
  }

  /** Kills an attempt because the lease is expiring or the agent is shutting down. */
  void killAsLost(AssignedAttempt attempt, String reason, long now) {
    stopAttempt(
        attempt, TaskOutcomes.of(State.STATE_LOST, Cause.CAUSE_LOST_AGENT, reason), now, now);
  }

  /**
   * The agent has not run for {@code pauseMillis}. Meanwhile the attempt may have ended unseen, or
   * waited for the agent to read its output, so its timeouts do not count that time. A deadline
   * cannot move, but an outcome that is waiting gets the time to arrive.
   */
  void excludePause(AssignedAttempt attempt, long pauseMillis, long now) {
    if (attempt.startedAtMillis != 0) {
      attempt.startedAtMillis = Math.min(now, attempt.startedAtMillis + pauseMillis);
      attempt.lastActiveAtMillis = Math.min(now, attempt.lastActiveAtMillis + pauseMillis);
      attempt.checksResumeAtMillis =
          attempt.checksResumeAtMillis == 0
              ? now + POST_PAUSE_GRACE_MILLIS
              : attempt.checksResumeAtMillis;
    }
  }

  /** Checks the first attempt of a slot against its limits. */
  void enforceTimeLimits(AssignedAttempt attempt, long now) {
    if (now >= attempt.checksResumeAtMillis) {
      attempt.checksResumeAtMillis = 0;
      checkTimeLimits(attempt, now);
    }
    if (attempt.stopReason != null) {
      stopAttempt(attempt, attempt.stopReason, attempt.killAtMillis, now);
    }
  }

  private void checkTimeLimits(AssignedAttempt attempt, long now) {
    Options options = attempt.boundDefinition.definition().getOptions();
    if (attempt.deadlineMillis != Long.MAX_VALUE) {
      long killAtMillis = attempt.deadlineMillis - KILL_MARGIN_MILLIS;
      if (now
          >= killAtMillis
              - Math.min(
                  attempt.graceMillis, (attempt.deadlineMillis - attempt.receivedAtMillis) / 5)) {
        stopAsTimedOut(attempt, "the schedule run reached its deadline", killAtMillis, now);
      }
    }
    enforceTimeout(
        attempt,
        attempt.taskSubmittedAtMillis,
        attempt.taskDeadlineMillis,
        "the task did not end within its deadline of ",
        now);
    if (attempt.startedAtMillis != 0) {
      enforceTimeout(
          attempt,
          attempt.startedAtMillis,
          options.getTimeoutMillis(),
          "the task ran longer than its timeout of ",
          now);
      enforceTimeout(
          attempt,
          attempt.lastActiveAtMillis,
          options.getStallTimeoutMillis(),
          "the task stalled: no progress for ",
          now);
    }
  }

  /** A {@code timeoutMillis} of zero means no timeout. */
  private void enforceTimeout(
      AssignedAttempt attempt,
      long sinceMillis,
      long timeoutMillis,
      String reasonPrefix,
      long now) {
    if (timeoutMillis != 0 && now - sinceMillis >= timeoutMillis) {
      stopAsTimedOut(
          attempt,
          reasonPrefix + Durations.format(timeoutMillis),
          saturatedAdd(now, attempt.graceMillis),
          now);
    }
  }

  private void stopAsTimedOut(AssignedAttempt attempt, String reason, long killAtMillis, long now) {
    if (!attempt.killRequired && killAtMillis < attempt.killAtMillis) {
      attempt.stopReason = null; // A timeout overrides a cancel that was ignored.
      stopAttempt(
          attempt,
          TaskOutcomes.of(State.STATE_TIMED_OUT, Cause.CAUSE_TIMEOUT, reason),
          killAtMillis,
          now);
    }
  }

  private void stopAttempt(
      AssignedAttempt attempt, TaskOutcome stopReason, long killAtMillis, long now) {
    if (attempt.ended || attempt.killRequired) {
      return;
    }
    attempt.stopReason = attempt.stopReason == null ? stopReason : attempt.stopReason;
    attempt.killAtMillis = Math.min(attempt.killAtMillis, killAtMillis);
    attempt.killRequired = now >= attempt.killAtMillis;
    if (attempt.killRequired || !attempt.stopRequested) {
      attempt.stopRequested = true;
      runner.stopAttempt(attempt);
    }
  }
}
