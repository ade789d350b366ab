package dev.pumphouse.agent.core.ports;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.pumphouse.worker.pipe.Frame;
import java.util.List;

/**
 * A worker's process and its pipe. No method calls the {@link Listener} before it returns, or waits
 * for I/O.
 */
public interface WorkerProcess {
  /** Receives the events of one process, in order. */
  interface Listener {
    /** {@code location} is the value for {@code TaskOutcome.location}. */
    void onSpawned(long pid, WorkerOutput output, String location);

    void onFrames(List<Frame> frames);

    /** The last call. It follows the end of the pipe, so an exit never overtakes a result. */
    void onExit(WorkerExit exit);

    /** Forwards what descriptors 1 and 2 have received, and returns whether there was any. */
    @CanIgnoreReturnValue
    boolean pollOutput();

    /** After the process has ended: whether it was killed or crashed during an attempt. */
    boolean wasAttemptAborted();
  }

  /** The worker gets {@code preloadFrames} at once, and its configuration with its first task. */
  void start(List<Frame> preloadFrames);

  /** May be called before the process is spawned. The caller may reuse the list. */
  void sendFrames(List<Frame> frames);

  /** Closes the pipe, upon which the worker exits. */
  void closePipe();

  /** Kills the process tree, or cancels its start. No further frame reaches the worker. */
  void kill();

  /**
   * In the background, reads the output for {@link Listener#pollOutput} and, if the process has
   * ended, kills its descendants, which may be holding the pipe open.
   */
  void requestPoll();

  WorkerTuning getTuning();

  /** As of the last frame, if the profile limits it. Zero if unknown. */
  long getResidentBytes();

  void deleteScratchDirectory(long attemptId);
}
