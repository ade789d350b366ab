package dev.pumphouse.task;

import java.io.Serializable;

/** A {@link Task} with no result. */
@FunctionalInterface
public interface Action extends Serializable {
  void run(TaskContext runtime) throws Exception;
}
