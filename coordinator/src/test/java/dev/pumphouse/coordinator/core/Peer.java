package dev.pumphouse.coordinator.core;

import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;

/** A scripted end of a stream, which receives frames of type {@code F}. */
abstract class Peer<F> {
  final Cluster cluster;
  FrameSink<F> stream;

  /** The reason for which the coordinator closed the current stream, or null. */
  RequestRejectedException rejection;

  boolean congested;
  long pendingBytes;

  Peer(Cluster cluster) {
    this.cluster = cluster;
  }

  abstract void onFrame(F frame);

  abstract void sendHeartbeat(CoordinatorCore core);

  final void openStream() {
    rejection = null;
    stream =
        new FrameSink<>() {
          @Override
          public void send(F frame) {
            if (equals(stream)) {
              onFrame(frame);
            }
          }

          @Override
          public void close(RequestRejectedException reason) {
            if (equals(stream)) {
              rejection = reason;
            }
          }

          @Override
          public long getPendingBytes() {
            return pendingBytes;
          }

          @Override
          public boolean isCongested() {
            return congested;
          }
        };
    cluster.peers.remove(this);
    cluster.peers.add(this);
  }

  /** Sends no more heartbeats. The stream stays open. */
  final void stopHeartbeats() {
    cluster.peers.remove(this);
  }
}
