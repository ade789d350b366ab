package dev.pumphouse.agent.core;

import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The attempts that one slot holds, in order. All but the first are prefetched. */
final class SlotState {
  final ArrayDeque<AssignedAttempt> attempts = new ArrayDeque<>();
  int epoch;
  boolean revoking;
  long lastPreparingAtMillis;

  /** At or below this attempt count, outcomes are sent at once, so that the slot is refilled. */
  private int lowWaterMark;

  void addAttempts(List<AssignedAttempt> newAttempts) {
    attempts.addAll(newAttempts);
    lowWaterMark = attempts.size() / 2;
  }

  /** Returns whether the slot has reached its low-water mark. */
  boolean removeAttempt(AssignedAttempt attempt) {
    attempts.remove(attempt);
    if (attempts.size() > lowWaterMark) {
      return false;
    }
    lowWaterMark = attempts.size() / 2;
    return true;
  }

  @Nullable AssignedAttempt findAttempt(long id) {
    // Attempt ids ascend, so a range check excludes most slots.
    if (!attempts.isEmpty() && attempts.getFirst().id <= id && id <= attempts.getLast().id) {
      for (AssignedAttempt attempt : attempts) {
        if (attempt.id == id) {
          return attempt;
        }
      }
    }
    return null;
  }

  boolean hasPrefetchTimedOut(long now) {
    AssignedAttempt oldest = attempts.stream().skip(1).findFirst().orElse(null);
    return oldest != null
        && now - Math.max(oldest.receivedAtMillis, lastPreparingAtMillis)
            > oldest.prefetchTimeoutMillis;
  }
}
