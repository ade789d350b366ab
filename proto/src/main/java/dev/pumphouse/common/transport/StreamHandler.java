package dev.pumphouse.common.transport;

import dev.pumphouse.proto.LeaseSettings;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A client's or an agent's end of the protocol, as its {@link ReconnectingStream} drives it. Calls
 * come one at a time, under the lock that was passed to the stream.
 */
public interface StreamHandler<O, I> {
  /**
   * Called when a stream opens, and must send the hello. {@code stream} accepts frames until {@link
   * #onStreamClosed}.
   */
  void onStreamOpened(Consumer<O> stream);

  void onFrame(I frame);

  void onStreamClosed();

  /** Returns the settings from the open stream's welcome, or null before the welcome. */
  @Nullable LeaseSettings getLeaseSettings();

  /** Called when the stream has failed permanently, and will not reconnect. */
  void onConnectionFailed(CoordinatorRpcException reason);
}
