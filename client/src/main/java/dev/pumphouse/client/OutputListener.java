package dev.pumphouse.client;

/**
 * Receives all of a command's or a script's output, in order, in the pump. The task waits for a
 * listener that is 1 MiB behind, as it would for a full pipe.
 */
@FunctionalInterface
public interface OutputListener {
  /**
   * Receives one chunk.
   *
   * @param offset where {@code data} starts in its stream. A retry starts from 0 again.
   */
  void onOutput(boolean stderr, long offset, byte[] data);

  /**
   * Called after the last chunk if some output could not be delivered, as when the session's lease
   * expired while the task continued. The default does nothing.
   */
  default void onOutputLost() {}
}
