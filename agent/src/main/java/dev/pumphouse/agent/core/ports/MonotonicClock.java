package dev.pumphouse.agent.core.ports;

/** A clock that never goes back. */
public interface MonotonicClock {
  /** Always above zero, so that zero can mean "not set". */
  long getMillis();

  /** For durations only: the origin is arbitrary. */
  long getNanos();
}
