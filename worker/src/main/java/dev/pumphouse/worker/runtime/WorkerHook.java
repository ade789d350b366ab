package dev.pumphouse.worker.runtime;

import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.attempt.Attempt;
import dev.pumphouse.worker.attempt.FailureInfo;
import dev.pumphouse.worker.attempt.MemoryReserve;
import dev.pumphouse.worker.context.AttemptScope;
import dev.pumphouse.worker.function.TaskInvoker;
import dev.pumphouse.worker.pipe.Frame;
import org.jspecify.annotations.Nullable;

/** An init or a reset, as a worker and manual mode both run it. */
public final class WorkerHook {
  private final TaskInvoker invoker;
  private final byte[] argument;
  private final @Nullable FailureInfo compileFailure;

  /** {@code frame} is of type {@code INIT} or {@code RESET}. */
  public WorkerHook(Frame frame, ValueTypes types) {
    invoker = new TaskInvoker(frame.getPart(0), types);
    argument = frame.getPart(1);
    compileFailure = frame.getFailure();
  }

  /** Runs the hook with {@code attempt} as its context, and returns its failure, if any. */
  public @Nullable FailureInfo runBefore(Attempt attempt) {
    if (compileFailure != null) {
      return compileFailure;
    }
    try (AttemptScope unused = attempt.openScope()) {
      invoker.run(attempt, argument);
      return null;
    } catch (Throwable failure) {
      MemoryReserve.release();
      return FailureInfo.of(failure);
    }
  }
}
