package dev.pumphouse.coordinator.core.state;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An intrusive linked list of every retained task, in submission order. */
public final class TaskList {
  private @Nullable Task oldest;
  private @Nullable Task newest;

  /** A cached position: every older task has ended. */
  @NotStored private @Nullable Task firstLive;

  void add(Task task) {
    task.older = newest;
    if (newest == null) {
      oldest = task;
    } else {
      newest.newer = task;
    }
    newest = task;
    if (firstLive == null) {
      firstLive = task;
    }
  }

  void remove(Task task) {
    if (task.equals(firstLive)) {
      firstLive = task.newer;
    }
    if (task.older == null) {
      oldest = task.newer;
    } else {
      task.older.newer = task.newer;
    }
    if (task.newer == null) {
      newest = task.older;
    } else {
      task.newer.older = task.older;
    }
    task.older = null;
    task.newer = null;
  }

  Stream<Task> streamOldestFirst() {
    return Stream.iterate(oldest, Objects::nonNull, task -> task.newer);
  }

  public Stream<Task> streamNewestFirst() {
    return Stream.iterate(newest, Objects::nonNull, task -> task.older);
  }

  public Stream<Task> streamLiveOldestFirst() {
    while (firstLive != null && firstLive.hasEnded()) {
      firstLive = firstLive.newer;
    }
    return Stream.iterate(firstLive, Objects::nonNull, (Task task) -> task.newer)
        .filter(task -> !task.hasEnded());
  }
}
