package dev.pumphouse.worker.attempt;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;

/** Ends the life of the objects in {@code TaskContext.workerState()}. */
public final class WorkerState {
  private WorkerState() {}

  /**
   * Closes each {@link AutoCloseable} value once, and then empties {@code state}. A failure is
   * printed, and does not keep the other values open.
   */
  public static void closeValues(Map<String, Object> state) {
    Set<Object> closed = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Map.Entry<String, Object> entry : state.entrySet()) {
      if (entry.getValue() instanceof AutoCloseable resource && closed.add(resource)) {
        try {
          resource.close();
        } catch (Throwable failure) {
          System.err.println(
              "Cannot close the worker state \"" + entry.getKey() + "\": " + failure);
        }
      }
    }
    state.clear();
  }
}
