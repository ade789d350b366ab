package dev.pumphouse.agent.core.ports;

import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.worker.pipe.Frame;
import org.jspecify.annotations.Nullable;

/**
 * The agent's end of one worker's standard output and error. A method discards the output if {@code
 * attempt} is null.
 */
public interface WorkerOutput {
  /** Forwards what descriptors 1 and 2 have received, and returns whether there was any. */
  boolean pollOutput(@Nullable AssignedAttempt attempt);

  /** Forwards an {@code OUTPUT} frame. */
  void receiveFrame(@Nullable AssignedAttempt attempt, Frame frame);

  /**
   * Forwards the rest of the output of a task or a hook that has ended.
   *
   * @param endOffset where the next task's output starts in the file behind descriptors 1 and 2
   */
  void finishOutput(@Nullable AssignedAttempt attempt, long endOffset);

  /** Forwards the remaining output after the worker's process has ended. */
  void finishAfterExit(@Nullable AssignedAttempt attempt);

  /** The end of what descriptors 1 and 2 have received, to explain a crash. */
  String getTail();

  /**
   * Returns a suffix for an out-of-memory error's message, which names the heap dump that the JVM
   * has reported in its output. Empty if it has reported none.
   *
   * @param workingDirectory the worker's, or empty for the agent's
   */
  default String describeHeapDump(String workingDirectory) {
    return "";
  }
}
