package dev.pumphouse.coordinator.core.placement;

import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.state.Task;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** At most one timer for each task. Timers run on the monotonic clock. */
public final class TaskTimers {
  private record Timer(long dueMillis, Task task) {}

  private final CoreClock clock;
  private final Map<Task, Timer> timersByTask = new HashMap<>();
  private final TreeSet<Timer> timers =
      new TreeSet<>(
          Comparator.comparingLong(Timer::dueMillis).thenComparing(Timer::task, Task.BY_ORDER));

  TaskTimers(CoreClock clock) {
    this.clock = clock;
  }

  /** {@code task} must have no timer. A negative {@code remainingMillis} is overdue. */
  public void startTimer(Task task, long remainingMillis) {
    Timer timer = new Timer(clock.getMonotonicMillis() + remainingMillis, task);
    timersByTask.put(task, timer);
    timers.add(timer);
  }

  void cancelTimer(Task task) {
    Timer timer = timers.isEmpty() ? null : timersByTask.remove(task);
    if (timer != null) {
      timers.remove(timer);
    }
  }

  public boolean hasTimer(Task task) {
    return !timers.isEmpty() && timersByTask.containsKey(task);
  }

  /** Returns zero if the timer of {@code task} is due, or if it has none. */
  long getRemainingMillis(Task task) {
    Timer timer = timersByTask.get(task);
    return timer == null ? 0 : Math.max(0, timer.dueMillis() - clock.getMonotonicMillis());
  }

  /** Removes the earliest timer and returns its task, or returns null if no timer is due. */
  @Nullable Task pollDueTask() {
    if (getNextDueMillis() > clock.getMonotonicMillis()) {
      return null;
    }
    Task task = timers.first().task();
    cancelTimer(task);
    return task;
  }

  /** Returns the monotonic time of the earliest timer, or {@link Long#MAX_VALUE}. */
  long getNextDueMillis() {
    return timers.isEmpty() ? Long.MAX_VALUE : timers.first().dueMillis();
  }
}
