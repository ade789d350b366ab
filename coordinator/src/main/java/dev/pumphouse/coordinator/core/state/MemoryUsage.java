package dev.pumphouse.coordinator.core.state;

import dev.pumphouse.proto.WorkerProfile;
import java.util.IdentityHashMap;

/**
 * Estimates the heap that the coordinator holds, by category. An estimate depends only on the
 * state, so a restart counts no more than the coordinator that wrote the store did.
 */
public final class MemoryUsage {
  /** The categories of stored state, by what frees them. */
  public enum Category {
    /** Live and unread tasks, and the code that only they use. Freed by running and reading. */
    PENDING,
    /** Sessions, agents, schedules, blackboards, checkpoints, definitions and control calls. */
    RESIDENT,
    /** The tasks that are retained for their idempotency keys. */
    KEYS,
    /** The tasks that only the history retains. */
    HISTORY,
    /** The logs of ended tasks. */
    LOGS,
    /** The definitions without code that ended tasks share. Each is freed with its last task. */
    ENDED_DEFINITIONS
  }

  /** The logs of live tasks. */
  @NotStored public long liveLogBytes;

  /** The handler calls that await a reply. */
  @NotStored public long callBytes;

  /** The progress messages of live and ended tasks. */
  @NotStored public long progressBytes;

  /** The records of which agents have failed which tasks and definitions. */
  @NotStored public long failureRecordBytes;

  /** The ready queues and label groups, without their tasks. */
  @NotStored public long queueBytes;

  /** What the frames that wait for slow peers hold beyond the other categories. */
  @NotStored public long sendBacklogBytes;

  private final long[] bytes = new long[Category.values().length];
  private final IdentityHashMap<WorkerProfile, Integer> profileReferenceCounts =
      new IdentityHashMap<>();
  private long storedBytes;

  @SuppressWarnings("EnumOrdinal") // An array is faster than a map, and each task updates it often.
  public long getBytes(Category category) {
    return bytes[category.ordinal()];
  }

  /** Returns the sum of the categories, which is also an upper bound of a snapshot's size. */
  public long getStoredBytes() {
    return storedBytes;
  }

  public long getTotalBytes() {
    return storedBytes
        + liveLogBytes
        + callBytes
        + progressBytes
        + failureRecordBytes
        + queueBytes
        + sendBacklogBytes;
  }

  @SuppressWarnings("EnumOrdinal")
  void addBytes(Category category, long delta) {
    bytes[category.ordinal()] += delta;
    storedBytes += delta;
  }

  /** Adds a reference to {@code profile} if {@code sign} is 1, and removes one if it is -1. */
  void addProfileReference(WorkerProfile profile, int sign) {
    int count = profileReferenceCounts.merge(profile, sign, Integer::sum);
    if (count == 0) {
      profileReferenceCounts.remove(profile);
    }
    if (count == Math.max(0, sign)) { // The first reference was added, or the last was removed.
      addBytes(Category.RESIDENT, (long) sign * profile.getSerializedSize());
    }
  }
}
