package dev.pumphouse.coordinator.core.connections;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.common.protocol.MessageCoalescer;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.state.Session;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.TaskState;
import dev.pumphouse.proto.CapacityStatus;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientWelcome;
import dev.pumphouse.proto.FrameAck;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.ToClientFrame;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A client's stream. */
public final class ClientConnection extends PeerConnection<ClientEvent, ToClientFrame> {
  public final Session session;

  /** Whether the client has asked to close. Its further messages are ignored. */
  public boolean closeRequested;

  private @Nullable ClientWelcome unsentWelcome;
  private @Nullable CapacityStatus sentCapacity;

  /** The unread tasks whose outcomes the client missed, in the order of their ends. */
  private final ArrayDeque<Task> missedTasks = new ArrayDeque<>();

  private long lastMissedSequence;
  private int maxResendCount;

  public ClientConnection(
      FrameSink<ToClientFrame> sink,
      FlushScheduler scheduler,
      Session session,
      ClientWelcome welcome) {
    super(sink, scheduler);
    this.session = session;
    this.unsentWelcome = welcome;
  }

  public void sendCapacityIfChanged(boolean full, int slotCount) {
    if (sentCapacity == null
        || sentCapacity.getFull() != full
        || sentCapacity.getSlots() != slotCount) {
      sentCapacity = CapacityStatus.newBuilder().setFull(full).setSlots(slotCount).build();
      send(ClientEvent.newBuilder().setCapacity(sentCapacity).build());
    }
  }

  /**
   * Sends the outcomes of the unread {@code tasks} before any other event, and at most {@code
   * maxCount} in each flush.
   */
  public void resendOutcomes(List<Task> tasks, int maxCount) {
    missedTasks.addAll(tasks);
    lastMissedSequence = tasks.isEmpty() ? 0 : missedTasks.getLast().outcomeSequence;
    maxResendCount = maxCount;
  }

  @Override
  public boolean hasBacklog() {
    return !missedTasks.isEmpty();
  }

  @Override
  List<ClientEvent> takeBacklog() {
    if (!hasBacklog() || sink.isCongested()) {
      return List.of();
    }
    List<ClientEvent> events = new ArrayList<>();
    MessageCoalescer<ClientEvent> coalescer = new MessageCoalescer<>(events::add);
    for (int i = 0; i < maxResendCount && hasBacklog(); i++) {
      Task task = missedTasks.remove();
      // Otherwise the client has since acknowledged the outcome, or has asked for a redelivery.
      if (task.getState() == TaskState.UNREAD && task.outcomeSequence <= lastMissedSequence) {
        appendOutcome(coalescer, task, requireNonNull(task.outcome), /* counted= */ true);
      }
    }
    coalescer.closeBuilder();
    return events;
  }

  private static void appendOutcome(
      MessageCoalescer<ClientEvent> events, Task task, TaskOutcome outcome, boolean counted) {
    if (events.getOpenBuilder() instanceof FinishedEventBuilder builder
        && builder.accepts(task, outcome, counted)) {
      builder.add(task, outcome);
    } else {
      events.appendBuilder(new FinishedEventBuilder(task, outcome, counted));
    }
  }

  @Override
  void countMessage(ClientEvent event) {
    switch (event.getEventCase()) {
      case CALL, FINISHED -> {}
      case LOG, PROGRESS, CHUNK -> sendBacklog.addRelayedBytes(event.getSerializedSize());
      default -> sendBacklog.addDiscardableBytes(event.getSerializedSize());
    }
  }

  /** Counts the parts of {@code outcome} that the task does not retain. */
  @SuppressWarnings("ReferenceEquality") // Most tasks retain this very object.
  private void countOutcome(Task task, TaskOutcome outcome) {
    TaskOutcome retained = requireNonNull(task.outcome);
    if (session.closed) {
      sendBacklog.addRelayedBytes(outcome.getSerializedSize()); // No client can attach again.
    } else if (outcome != retained) {
      sendBacklog.addDiscardableBytes(
          Math.max(0, outcome.getSerializedSize() - retained.getSerializedSize()));
    }
  }

  void sendOutcome(Task task, TaskOutcome outcome, boolean counted) {
    countOutcome(task, outcome);
    appendOutcome(buffer, task, outcome, counted);
    requestFlush();
  }

  @Override
  ToClientFrame buildFrame(FrameAck ack, List<ClientEvent> events, boolean lastOfFlush) {
    ToClientFrame.Builder frame = ToClientFrame.newBuilder().setAck(ack).addAllEvents(events);
    if (unsentWelcome != null) {
      frame.setWelcome(unsentWelcome);
      unsentWelcome = null;
    }
    return (lastOfFlush ? frame.setLiveTaskCount(session.liveTaskCount) : frame).build();
  }
}
