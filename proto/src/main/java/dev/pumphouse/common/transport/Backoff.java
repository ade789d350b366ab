package dev.pumphouse.common.transport;

import java.util.concurrent.ThreadLocalRandom;

/** Exponential backoff, capped at one second so that a peer reconnects soon after any outage. */
final class Backoff {
  private static final long MAX_MILLIS = 1000;

  private long ceilingMillis = 25;

  /** The delay has jitter, so that peers do not all reconnect at the same time. */
  long nextDelayMillis() {
    long delayMillis = ThreadLocalRandom.current().nextLong(ceilingMillis / 2, ceilingMillis + 1);
    ceilingMillis = Math.min(2 * ceilingMillis, MAX_MILLIS);
    return delayMillis;
  }
}
