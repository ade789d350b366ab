package dev.pumphouse.task;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What a batch does with each input. It is copied to a worker once, so the tasks that a reused
 * worker runs share what it captures.
 */
@FunctionalInterface
public interface TaskFunction<T extends @Nullable Object, R extends @Nullable Object>
    extends Serializable {
  R apply(TaskContext runtime, T input) throws Exception;
}
