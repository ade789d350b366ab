package dev.pumphouse.coordinator.core.peers;

import dev.pumphouse.coordinator.core.connections.PeerConnection;
import dev.pumphouse.coordinator.core.connections.SendBacklog;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * Keeps the connections of one kind of peer, which receives frames of type {@code F}.
 *
 * @param <C> the connection of a peer whose hello was accepted
 */
public abstract class PeerManager<F, C extends PeerConnection<?, F>> {
  final PeerContext context;
  final Map<FrameSink<F>, C> connections = new LinkedHashMap<>();

  PeerManager(PeerContext context) {
    this.context = context;
  }

  /** Removes the references to {@code connection}, whose stream has closed. */
  abstract void onDisconnected(C connection);

  public final void onClosed(FrameSink<F> sink) {
    C connection = connections.remove(sink);
    if (connection != null) {
      onDisconnected(connection);
    }
  }

  /**
   * Closes the streams with the largest discardable backlogs, until the rest fit their limit. Their
   * peers connect again, and are sent the present state. Returns the size of the other backlogs.
   */
  public final long limitSendBacklogs() {
    connections.values().forEach(peer -> peer.sendBacklog.limitTo(peer.sink.getPendingBytes()));
    CoordinatorLimits limits = context.leases().limits;
    // Without a lease, closing a stream would end its session or agent.
    while (limits.leaseMillis() > 0
        && sumBacklogs(SendBacklog::getDiscardableBytes) > limits.getMaxDiscardableBacklogBytes()) {
      C slowest =
          Collections.max(
              connections.values(),
              Comparator.comparingLong(peer -> peer.sendBacklog.getDiscardableBytes()));
      closeConnection(
          slowest.sink,
          RequestRejectedException.tryAgain(
              "the peer reads too slowly: "
                  + slowest.sink.getPendingBytes()
                  + " bytes were waiting for it"));
    }
    return sumBacklogs(SendBacklog::getTotalBytes);
  }

  private long sumBacklogs(ToLongFunction<SendBacklog> sizeOf) {
    return connections.values().stream().map(peer -> peer.sendBacklog).mapToLong(sizeOf).sum();
  }

  public final void closeAllConnections(RequestRejectedException reason) {
    List.copyOf(connections.keySet()).forEach(sink -> closeConnection(sink, reason));
  }

  final void closeConnection(FrameSink<F> sink, RequestRejectedException reason) {
    onClosed(sink);
    context.flushScheduler().scheduleClose(sink, reason);
  }
}
