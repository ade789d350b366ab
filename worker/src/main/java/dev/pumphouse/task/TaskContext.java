package dev.pumphouse.task;

import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A task's interface to its application. Any thread of the task may use it, until the task ends.
 */
public interface TaskContext {
  String taskId();

  /** The number of this attempt, from 1. It is higher only with retries. */
  int attempt();

  /**
   * Whether the task was asked to stop. Once this has returned true the task ends {@code
   * CANCELLED}, and keeps what it returns as a partial result.
   */
  boolean isCancelled();

  /** Reports progress, from 0 to 100. Of reports in quick succession only the last may arrive. */
  void progress(int percent, String message);

  /** Logs a line at {@code INFO}. Standard output and error are logged too. */
  default void log(String message) {
    log(LogLevel.INFO, message);
  }

  void log(LogLevel level, String message);

  /**
   * Runs one of the application's handlers in its pump, and waits for the value.
   *
   * @throws CallFailedException if the handler threw or is unknown, or the application did not pump
   *     before the call timeout
   */
  @Nullable Object call(String name, @Nullable Object... arguments);

  /** Like {@link #call(String, Object...)}, with the type of the value checked. */
  <T> @Nullable T call(Class<T> type, String name, @Nullable Object... arguments);

  /** Like {@link #call(String, Object...)}, but a failure is returned, not thrown. */
  default CallResult tryCall(String name, @Nullable Object... arguments) {
    try {
      return new CallResult(call(name, arguments), null);
    } catch (CallFailedException failure) {
      return new CallResult(null, failure);
    }
  }

  /**
   * Reads the blackboard: at least what was published before this task was submitted. A missing key
   * is null. Each task gets its own copy of a value.
   */
  @Nullable Object getValue(String key);

  /** Like {@link #getValue(String)}, with the type of the value checked. */
  <T> @Nullable T getValue(Class<T> type, String key);

  /**
   * This attempt's temporary directory. It is created on first use, and deleted however the attempt
   * ends.
   */
  Path scratch();

  /**
   * Objects that live as long as the worker: init puts them here, and its tasks find them. Values
   * that are {@link AutoCloseable} are closed when the worker retires, but not if it is killed.
   */
  Map<String, Object> workerState();
}
