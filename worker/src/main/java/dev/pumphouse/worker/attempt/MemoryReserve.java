package dev.pumphouse.worker.attempt;

import org.jspecify.annotations.Nullable;

/** Reserved heap, which is released so that a task that exhausts the heap can be reported. */
public final class MemoryReserve {
  private static byte @Nullable [] reserve;

  private MemoryReserve() {}

  public static void hold() {
    if (reserve == null) {
      reserve = new byte[256 << 10];
    }
  }

  public static void release() {
    reserve = null;
  }
}
