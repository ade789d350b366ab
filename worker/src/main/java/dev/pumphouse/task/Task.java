package dev.pumphouse.task;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * Work that runs in a worker process and returns a result. All that a lambda captures is copied to
 * the worker, and the result is copied back. So each must be a record, {@link Serializable}, or
 * supported by a {@link Codec}.
 */
@FunctionalInterface
public interface Task<R extends @Nullable Object> extends Serializable {
  R run(TaskContext runtime) throws Exception;
}
