package dev.pumphouse.client.core.tasks;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tasks in the order in which they were added, linked through their own records so that adding and
 * removing allocate nothing. A task is in one queue at most. Guarded by the session's lock.
 */
public final class TaskQueue {
  private @Nullable TaskRecord first;
  private @Nullable TaskRecord last;
  private int size;

  public int size() {
    return size;
  }

  TaskRecord getFirst() {
    return requireNonNull(first);
  }

  /** Appends the task, and first removes it from any other queue. */
  public void add(TaskRecord task) {
    if (task.queue != null) {
      task.queue.remove(task);
    }
    task.queue = this;
    task.previous = last;
    if (last == null) {
      first = task;
    } else {
      last.next = task;
    }
    last = task;
    size++;
  }

  /** Does nothing if the task is not in this queue. */
  public void remove(TaskRecord task) {
    if (task.queue != this) {
      return;
    }
    if (task.previous == null) {
      first = task.next;
    } else {
      task.previous.next = task.next;
    }
    if (task.next == null) {
      last = task.previous;
    } else {
      task.next.previous = task.previous;
    }
    task.queue = null;
    task.previous = null;
    task.next = null;
    size--;
  }

  public List<TaskRecord> toList() {
    List<TaskRecord> tasks = new ArrayList<>(size);
    for (TaskRecord task = first; task != null; task = task.next) {
      tasks.add(task);
    }
    return tasks;
  }
}
