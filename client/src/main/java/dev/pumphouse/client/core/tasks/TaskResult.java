package dev.pumphouse.client.core.tasks;

import dev.pumphouse.proto.CommandOutput;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.TaskOutcome;
import java.lang.ref.SoftReference;
import org.jspecify.annotations.Nullable;

/**
 * An ended task's outcome. The shell fetches and decodes its value on first use, under this
 * object's monitor.
 */
public final class TaskResult {
  /** The size of the encoded value. */
  public final long byteCount;

  public final boolean isCommand;
  public TaskOutcome outcome;

  /** Whether only the coordinator has the value. */
  public volatile boolean spilled;

  public boolean decoded;
  public @Nullable Object value;
  public @Nullable CommandOutput commandOutput;
  public @Nullable Throwable thrown;
  public @Nullable Failure decodingFailure;

  /**
   * A spilled value that was decoded only to learn the task's state. The reference is soft, so that
   * checking the states of many tasks does not fill the heap.
   */
  public @Nullable SoftReference<@Nullable Object> checkedValue;

  public TaskResult(TaskOutcome outcome, boolean isCommand) {
    this.outcome = outcome;
    this.isCommand = isCommand;
    this.spilled = outcome.getStoredBytes() > 0;
    this.byteCount = Math.max(outcome.getStoredBytes(), outcome.getValue().size());
  }
}
