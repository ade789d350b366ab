package dev.pumphouse.spring;

import dev.pumphouse.task.TaskContext;
import org.springframework.context.ApplicationContext;

/** Gives a task the beans of the application's {@link WorkerConfiguration} classes. */
public final class WorkerBeans {
  private WorkerBeans() {}

  /** Returns this worker's one bean of {@code type}. */
  public static <T> T getBean(TaskContext runtime, Class<T> type) {
    return getContext(runtime).getBean(type);
  }

  /**
   * Returns this worker's application context.
   *
   * @throws IllegalStateException if the worker has none
   */
  public static ApplicationContext getContext(TaskContext runtime) {
    if (runtime.workerState().get(WorkerContext.STATE_KEY) instanceof ApplicationContext context) {
      return context;
    }
    throw new IllegalStateException(
        "this worker has no Spring context: it needs a @WorkerConfiguration class in the"
            + " application's packages, and the Pumphouse bean that the starter creates");
  }
}
