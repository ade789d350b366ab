package dev.pumphouse.coordinator.core.model;

/** A peer's stream. The core calls {@link #send} and {@link #close} only through effects. */
public interface FrameSink<F> {
  void send(F frame);

  void close(RequestRejectedException reason);

  /** Whether the send buffer is so full that log lines and progress should be dropped. */
  boolean isCongested();

  /** Returns the serialized size of the frames in the send buffer. */
  long getPendingBytes();
}
