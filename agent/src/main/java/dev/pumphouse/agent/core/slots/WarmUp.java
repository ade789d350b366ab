package dev.pumphouse.agent.core.slots;

import dev.pumphouse.worker.pipe.Frame;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The progress of an init that a worker runs before it has a task. Ends when that task starts. */
final class WarmUp {
  enum Phase {
    /** No slot may take the worker. */
    INITIALISING,
    /** The init has called a handler. Only a task can do that, so the init waits for the first. */
    AWAITING_TASK,
    COMPLETE
  }

  Phase phase = Phase.INITIALISING;

  /** The blackboard keys that the init has read. If one changes, the worker is out of date. */
  final Set<String> readKeys = new HashSet<>();

  /** The {@code CALL} frames that are to be sent as calls of the first task. */
  final List<Frame> deferredCalls = new ArrayList<>();

  private long spawnedAtMillis;

  /** {@code unpausedNow} is as for {@link Slot#tick}. Fetching code does not count. */
  boolean checkTimeout(boolean spawned, long unpausedNow, long timeoutMillis) {
    if (!spawned || spawnedAtMillis == 0) {
      spawnedAtMillis = unpausedNow;
    }
    return phase == Phase.INITIALISING && unpausedNow - spawnedAtMillis > timeoutMillis;
  }
}
