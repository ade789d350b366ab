package dev.pumphouse.client;

/** What happens when a worker's init fails. */
public enum InitPolicy {
  /** The task fails with the cause, and so do those that wait for such a worker. */
  ABORT,
  /** Like ABORT, but only after five tries in all, with back-off. */
  RETRY,
  /** The failure is logged, and the task runs. */
  CONTINUE
}
