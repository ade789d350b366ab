package dev.pumphouse.client.core.acks;

import dev.pumphouse.client.core.ClientCore;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskTable;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Keeps from the application the outcomes that it has already had, and that a restore from a backup
 * makes the coordinator send again.
 */
public final class RepeatedOutcomeFilter {
  private final ClientCore core;
  private final TaskTable table;
  private final OutcomeAckTracker acks;

  /** The tasks whose repeated outcomes are still to come. */
  private final Set<Long> expectedTasks = new HashSet<>();

  /** The tasks of named batches whose repeated outcomes have come, and are not acknowledged. */
  private final Set<Long> withheldTasks = new HashSet<>();

  RepeatedOutcomeFilter(ClientCore core, TaskTable table, OutcomeAckTracker acks) {
    this.core = core;
    this.table = table;
    this.acks = acks;
  }

  /** {@code knownTasks} are the tasks that are live or unread in the restored store. */
  public void onRestored(List<Long> knownTasks) {
    expectedTasks.clear();
    withheldTasks.clear();
    for (long number : knownTasks) {
      TaskRecord task = table.findTask(number);
      if (task == null ? core.isOwnNumber(number) : task.isDone()) {
        expectedTasks.add(number);
      }
    }
  }

  /** False again once a repeated idempotency key or a resumed batch waits for the task. */
  public boolean isRepeated(long number) {
    if (expectedTasks.isEmpty() || !expectedTasks.contains(number)) {
      return false;
    }
    TaskRecord task = table.findTask(number);
    return task == null || task.isDone();
  }

  /**
   * Records that an outcome has arrived, and returns whether it is new. A repeated outcome is
   * acknowledged, except in a named batch: its next run may have read a checkpoint that lists the
   * task.
   */
  public boolean acceptOutcome(long number, boolean inNamedBatch) {
    if (expectedTasks.isEmpty()) {
      return true;
    }
    boolean repeated = isRepeated(number);
    expectedTasks.remove(number);
    TaskRecord task = table.findTask(number);
    if (repeated && inNamedBatch) {
      withheldTasks.add(number);
    } else if (repeated && (task == null || task.isRead())) {
      acks.repeatAcknowledgement(number);
    }
    return !repeated;
  }

  /** Lets the task's outcome through. Returns whether that outcome is still to come. */
  boolean releaseExpected(long number) {
    return expectedTasks.remove(number);
  }

  /** Returns whether the task's outcome was withheld, so that it needs a redelivery. */
  boolean releaseWithheld(long number) {
    return withheldTasks.remove(number);
  }
}
