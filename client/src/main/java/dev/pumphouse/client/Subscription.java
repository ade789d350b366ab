package dev.pumphouse.client;

/**
 * A listener's registration. Closing the subscription removes the listener, which is then no longer
 * referenced.
 */
public interface Subscription extends AutoCloseable {
  @Override
  void close();
}
