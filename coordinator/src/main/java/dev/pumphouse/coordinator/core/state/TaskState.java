package dev.pumphouse.coordinator.core.state;

/** The stored state of a task. {@link Task#getVisibleState} gives the state that users see. */
public enum TaskState {
  /** In a ready queue, waiting for its exclusion key, or in a retry backoff. */
  WAITING,
  /** Running in a slot, or prefetched to a slot. */
  ASSIGNED,
  /** Ended. No client has acknowledged the outcome. */
  UNREAD,
  /** Ended and acknowledged. The outcome is kept for a submit with the same idempotency key. */
  KEY_RETAINED,
  /** Ended, and no client can ask for the outcome. Only the history keeps the task. */
  RELEASED;

  public boolean hasEnded() {
    return this != WAITING && this != ASSIGNED;
  }

  /** Whether the task has ended, and its outcome can still be delivered to a client. */
  public boolean isOutcomeRetained() {
    return this == UNREAD || this == KEY_RETAINED;
  }

  /** Returns {@code next}, or throws {@link IllegalStateException} if the transition is illegal. */
  TaskState transitionTo(TaskState next) {
    boolean legal =
        hasEnded() ? isOutcomeRetained() && next.hasEnded() : next != this && next != KEY_RETAINED;
    if (!legal) {
      throw new IllegalStateException("a task cannot go from " + this + " to " + next);
    }
    return next;
  }
}
