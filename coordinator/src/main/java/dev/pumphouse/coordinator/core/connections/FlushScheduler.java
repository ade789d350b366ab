package dev.pumphouse.coordinator.core.connections;

import dev.pumphouse.coordinator.core.model.CommitHistory;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.model.Effect;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import java.util.ArrayList;
import java.util.List;

/** Collects the frames to send and the streams to close when the current transaction ends. */
public final class FlushScheduler {
  final CoreClock clock;
  final CommitHistory history;
  final List<PeerConnection<?, ?>> dueConnections = new ArrayList<>();
  private final List<Effect> closeEffects = new ArrayList<>();

  public FlushScheduler(CoreClock clock, CommitHistory history) {
    this.history = history;
    this.clock = clock;
  }

  /** Closes {@code sink} after the frames of this transaction have been sent. */
  public void scheduleClose(FrameSink<?> sink, RequestRejectedException reason) {
    closeEffects.add(() -> sink.close(reason));
  }

  public List<Effect> drainEffects() {
    List<Effect> effects = new ArrayList<>();
    for (PeerConnection<?, ?> connection : dueConnections) {
      connection.flush(effects);
    }
    effects.addAll(closeEffects);
    dueConnections.clear();
    closeEffects.clear();
    return effects;
  }
}
