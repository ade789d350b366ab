package dev.pumphouse.coordinator.core.connections;

/**
 * An upper bound of what a stream's unsent frames alone keep in memory. It excludes what they share
 * with the coordinator's state, such as arguments, definitions, calls and unread results.
 */
public final class SendBacklog {
  private long relayedBytes;
  private long discardableBytes;

  SendBacklog() {}

  /** Counts a message whose source has a window, or that is dropped for a congested peer. */
  void addRelayedBytes(long bytes) {
    relayedBytes += bytes;
  }

  /** Counts a message that nothing else limits, and that a new stream would not be sent again. */
  void addDiscardableBytes(long bytes) {
    discardableBytes += bytes;
  }

  /** Accounts for what the stream has sent, since at most {@code pendingBytes} are left. */
  public void limitTo(long pendingBytes) {
    relayedBytes = Math.min(relayedBytes, pendingBytes);
    discardableBytes = Math.min(discardableBytes, pendingBytes);
  }

  public long getDiscardableBytes() {
    return discardableBytes;
  }

  public long getTotalBytes() {
    return relayedBytes + discardableBytes;
  }
}
