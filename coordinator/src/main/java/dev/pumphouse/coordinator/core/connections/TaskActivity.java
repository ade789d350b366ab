package dev.pumphouse.coordinator.core.connections;

import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.proto.Progress;
import org.jspecify.annotations.Nullable;

/** What the attempts of a task have reported while running. A restart discards this state. */
public final class TaskActivity {
  public long startedAt;
  public int pid;
  public @Nullable Progress progress;

  /** Null once the task has ended, since the log is then stored. */
  @Nullable TaskLog log;

  boolean progressUnsent;
  long droppedLineCount;

  private TaskActivity() {}

  static TaskActivity of(Task task) {
    if (task.activityAttachment == null) {
      task.activityAttachment = new TaskActivity();
    }
    return (TaskActivity) task.activityAttachment;
  }

  /** Returns null if no attempt of {@code task} has reported anything. */
  public static @Nullable TaskActivity find(Task task) {
    return (TaskActivity) task.activityAttachment;
  }

  /** Returns the log of a live task, or the stored log of an ended task. The log may be empty. */
  public static TaskLog getLog(Task task) {
    TaskActivity activity = find(task);
    return activity != null && activity.log != null
        ? activity.log
        : TaskLog.of(task.execution.getLog());
  }
}
