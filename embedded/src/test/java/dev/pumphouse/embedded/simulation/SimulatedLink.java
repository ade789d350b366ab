package dev.pumphouse.embedded.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.common.transport.StreamHandler;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import java.util.function.BiConsumer;

/** Drives a {@link StreamHandler} as {@code ReconnectingStream} does, over streams that fail. */
final class SimulatedLink<O, I> {
  /** Passes a frame to the coordinator's core. */
  interface FrameReceiver<O, I> {
    void receiveFrame(CoordinatorCore core, FrameSink<I> from, O frame);
  }

  private final Simulation simulation;
  private final StreamHandler<O, I> handler;
  private final FrameReceiver<O, I> frameReceiver;
  private final BiConsumer<CoordinatorCore, FrameSink<I>> closeReceiver;
  private SimulatedStream current;
  private long lastReceivedAtMillis;
  private long connectAtMillis;

  /** The rejection that ended the last stream, if that rejection forbids reconnecting. */
  RequestRejectedException rejection;

  SimulatedLink(
      Simulation simulation,
      StreamHandler<O, I> handler,
      FrameReceiver<O, I> frameReceiver,
      BiConsumer<CoordinatorCore, FrameSink<I>> closeReceiver) {
    this.simulation = simulation;
    this.handler = handler;
    this.frameReceiver = frameReceiver;
    this.closeReceiver = closeReceiver;
  }

  void step() {
    if (current == null) {
      if (simulation.now >= connectAtMillis && simulation.coordinator.getCore() != null) {
        connect();
      }
      return;
    }
    if (simulation.shouldInjectFault(0.25)) {
      (simulation.drawOneIn(2) ? current.inbound : current.outbound).stall();
    } else if (simulation.shouldInjectFault(0.25)) {
      current.breakConnection();
      connectAtMillis = simulation.drawOneIn(2) ? simulation.pickOutageEndMillis() : 0;
    }
    current.outbound.deliverDueFrames();
    if (current != null && simulation.now - lastReceivedAtMillis > Simulation.LEASE_MILLIS / 3) {
      closeStream();
    }
  }

  /** Whether the open stream is to a coordinator whose store has since been replaced. */
  boolean precedesRestore() {
    return current != null && current.restoreCount < simulation.restoreCount;
  }

  private void connect() {
    current = new SimulatedStream(simulation.coordinator.getCore());
    lastReceivedAtMillis = simulation.now;
    simulation.coordinator.acceptStream(current);
    if (!simulation.isFaultPhaseOver() && simulation.drawOneIn(5)) {
      current.inbound.stall();
    }
    handler.onStreamOpened(current::sendToCoordinator);
  }

  /** Frames already sent may still arrive, even after the next stream's hello. */
  private void closeStream() {
    current.closeInbound();
    current = null;
    handler.onStreamClosed();
  }

  /** Breaks the stream without notifying the handler, whose process has died. */
  void abandon() {
    if (current != null) {
      current.breakConnection();
      current = null;
    }
  }

  /** One stream, bound to the coordinator process that accepted the stream. */
  final class SimulatedStream implements FrameSink<I> {
    final SimulatedChannel inbound = new SimulatedChannel(simulation);
    private final SimulatedChannel outbound = new SimulatedChannel(simulation);
    private final CoordinatorCore core;
    private final int restoreCount = simulation.restoreCount;
    private boolean helloDelivered;

    private SimulatedStream(CoordinatorCore core) {
      this.core = core;
    }

    private void sendToCoordinator(O frame) {
      inbound.send(
          () -> {
            if (!helloDelivered && current != null && !equals(current) && current.helloDelivered) {
              simulation.recordCoverage(Simulation.CoverageEvent.LATE_HELLO);
            }
            helloDelivered = true;
            frameReceiver.receiveFrame(core, this, frame);
          });
    }

    /** Breaks both directions. Either end may get no notification. */
    void breakConnection() {
      inbound.breakConnection();
      outbound.breakConnection();
      closeInbound();
      if (simulation.drawOneIn(2)) {
        close(
            new RequestRejectedException(
                RequestRejectedException.Kind.TRY_AGAIN, "the connection was reset"));
      }
    }

    private void closeInbound() {
      inbound.close(simulation.drawOneIn(2) ? () -> closeReceiver.accept(core, this) : () -> {});
    }

    @Override
    public void send(I frame) {
      outbound.send(
          () -> {
            if (equals(current)) {
              lastReceivedAtMillis = simulation.now;
              handler.onFrame(frame);
            }
          });
    }

    @Override
    public void close(RequestRejectedException reason) {
      outbound.close(
          () -> {
            if (equals(current)) {
              assertThat(reason.getKind())
                  .as(reason.getMessage())
                  .isNotEqualTo(RequestRejectedException.Kind.INVALID);
              rejection =
                  reason.getKind() == RequestRejectedException.Kind.TRY_AGAIN ? null : reason;
              closeStream();
            }
          });
    }

    @Override
    public long getPendingBytes() {
      return 0;
    }

    @Override
    public boolean isCongested() {
      return false;
    }
  }
}
