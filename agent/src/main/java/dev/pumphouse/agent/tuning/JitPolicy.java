package dev.pumphouse.agent.tuning;

import dev.pumphouse.proto.JitChoice;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;

/** Which JIT compilers the workers of one function get. Thread-safe, and never blocks. */
final class JitPolicy {
  /** How long a session keeps C2 once it has gone back to it, so that workers do not alternate. */
  static final long PIN_MILLIS = 600_000;

  static final int SAMPLE_COUNT = 100;

  private final ArrayDeque<String> sampledClasses = new ArrayDeque<>();
  private final Map<Long, Long> pinEndMillisBySession = new HashMap<>();
  private boolean c1Preferred;

  JitPolicy(boolean c1Preferred) {
    this.c1Preferred = c1Preferred;
  }

  synchronized boolean isC1Preferred() {
    return c1Preferred;
  }

  /** Returns the choice for a new worker. */
  synchronized JitChoice chooseCompilers(long session, long nowMillis) {
    if (isPinned(session, nowMillis)) {
      return JitChoice.JIT_CHOICE_TIERED_AGAIN;
    }
    return c1Preferred ? JitChoice.JIT_CHOICE_C1_ONLY : JitChoice.JIT_CHOICE_TIERED;
  }

  private boolean isPinned(long session, long nowMillis) {
    return nowMillis < pinEndMillisBySession.getOrDefault(session, 0L);
  }

  /** Has no effect while {@code session} is pinned to tiered compilation. */
  synchronized void preferC1(long session, long nowMillis) {
    c1Preferred |= !isPinned(session, nowMillis);
  }

  synchronized void preferTiered() {
    c1Preferred = false;
    sampledClasses.clear();
  }

  /** New workers of {@code session} get both compilers for a while, whichever is preferred. */
  synchronized void pinTiered(long session, long nowMillis) {
    pinEndMillisBySession.values().removeIf(endMillis -> endMillis <= nowMillis);
    pinEndMillisBySession.put(session, nowMillis + PIN_MILLIS);
  }

  /**
   * Records the class that a task was executing, in a worker with only C1. Returns whether that
   * class has half of the latest samples: C2 would compile so little code quickly.
   */
  synchronized boolean addSample(String className) {
    if (sampledClasses.size() == SAMPLE_COUNT) {
      sampledClasses.remove();
    }
    sampledClasses.add(className);
    return 2 * Collections.frequency(sampledClasses, className) >= SAMPLE_COUNT;
  }
}
