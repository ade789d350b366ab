package dev.pumphouse.coordinator.core.connections;

import com.google.protobuf.MessageLite;
import dev.pumphouse.common.protocol.MessageCoalescer;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.core.model.Effect;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.proto.FrameAck;
import java.util.ArrayList;
import java.util.List;

/** The output buffer of one stream: messages of type {@code M}, in frames of type {@code F}. */
public abstract class PeerConnection<M extends MessageLite, F> {
  public final FrameSink<F> sink;
  public final SendBacklog sendBacklog = new SendBacklog();
  private final FlushScheduler scheduler;

  private final List<M> pending = new ArrayList<>();

  /** Whoever appends to this buffer must request a flush. */
  final MessageCoalescer<M> buffer = new MessageCoalescer<>(pending::add);

  private boolean flushRequested;
  private long receivedSequence;
  private long peerSentAt;
  private int unacknowledgedFrameCount;
  private long lastSentAtMillis;

  PeerConnection(FrameSink<F> sink, FlushScheduler scheduler) {
    this.sink = sink;
    this.scheduler = scheduler;
  }

  abstract F buildFrame(FrameAck ack, List<M> messages, boolean lastOfFlush);

  /** Adds to {@link #sendBacklog} what only {@code message} keeps in memory. */
  abstract void countMessage(M message);

  /** Sends {@code message} when the current transaction has been committed. */
  public final void send(M message) {
    buffer.append(message);
    requestFlush();
  }

  /**
   * Records a frame from the peer. The acknowledgement of one frame may wait for the next outgoing
   * message, which saves a frame in each round trip. A second unacknowledged frame forces a flush,
   * since the peer's send window would close.
   */
  public final void recordReceivedFrame(int messageCount, long sequence, long sentAt) {
    peerSentAt = sentAt;
    if (messageCount > 0) {
      receivedSequence = sequence;
      unacknowledgedFrameCount++;
    }
    if (messageCount == 0 || unacknowledgedFrameCount >= 2) {
      requestFlush();
    }
  }

  /** Sends a delayed acknowledgement, or an empty frame after two idle heartbeat intervals. */
  public final void keepAlive(long heartbeatMillis) {
    if (unacknowledgedFrameCount > 0
        || scheduler.clock.getMonotonicMillis() - lastSentAtMillis >= 2 * heartbeatMillis) {
      requestFlush();
    }
  }

  public final void requestFlush() {
    if (!flushRequested) {
      flushRequested = true;
      scheduler.dueConnections.add(this);
    }
  }

  /** Returns the next messages that must precede all of the buffer's, and removes them. */
  List<M> takeBacklog() {
    return List.of();
  }

  /** Whether the buffer's messages must wait for a later {@link #takeBacklog}. */
  public boolean hasBacklog() {
    return false;
  }

  final void flush(List<Effect> effects) {
    buffer.closeBuilder();
    List<M> backlog = takeBacklog();
    if (hasBacklog()) {
      addFrames(backlog, /* complete= */ false, effects);
    } else {
      pending.addAll(0, backlog);
      addFrames(pending, /* complete= */ true, effects);
      pending.clear();
    }
    flushRequested = false;
    unacknowledgedFrameCount = 0;
    lastSentAtMillis = scheduler.clock.getMonotonicMillis();
  }

  private void addFrames(List<M> messages, boolean complete, List<Effect> effects) {
    FrameAck ack =
        FrameAck.newBuilder()
            .setSequence(receivedSequence)
            .setSentAt(peerSentAt)
            .setPosition(scheduler.history.getLastPosition())
            .build();
    int start = 0;
    do {
      int end = start;
      for (long bytes = 0; end < messages.size() && bytes < Protocol.FRAME_BYTES; end++) {
        bytes += messages.get(end).getSerializedSize();
        countMessage(messages.get(end));
      }
      F frame = buildFrame(ack, messages.subList(start, end), complete && end == messages.size());
      effects.add(() -> sink.send(frame));
      start = end;
    } while (start < messages.size());
  }
}
