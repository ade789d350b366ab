package dev.pumphouse.client.core;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.DefinitionTable;
import dev.pumphouse.common.protocol.Outbox;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.StreamHandler;
import dev.pumphouse.proto.CapacityStatus;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.ClientWelcome;
import dev.pumphouse.proto.Close;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.Define;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.LeaseSettings;
import dev.pumphouse.proto.OutcomeAck;
import dev.pumphouse.proto.StorePosition;
import dev.pumphouse.proto.TaskAttributes;
import dev.pumphouse.proto.ToClientFrame;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A client's end of the protocol. The owner calls one method at a time, {@link #flush} after
 * queuing any message, and {@link #tick} a few times a second.
 */
public final class ClientCore implements StreamHandler<ClientFrame, ToClientFrame> {
  private static final int MAX_ACKS_PER_MESSAGE = 8192;

  /** Acknowledgements share a frame with other messages, or get their own at this interval. */
  private static final long ACK_LINGER_MILLIS = 200;

  private static final long MAX_UNSTORED_MESSAGES = 32_768;
  private static final long MAX_UNSTORED_BYTES = 32 << 20;

  private static final ClientMessage NO_OP_MESSAGE =
      ClientMessage.newBuilder().setOutcomeAck(OutcomeAck.getDefaultInstance()).build();

  /** Receives each event once. Only a repeated key or a redelivery repeats an outcome. */
  public interface Listener {
    /**
     * Called for every stream. {@code lifetimeCounts} includes every outcome that is marked as
     * counted.
     */
    void onWelcome(Counts lifetimeCounts);

    /**
     * Called after {@link #onWelcome} if the coordinator was restored from a backup. No queued
     * message is sent until {@link #resumeSending}.
     *
     * @param knownTasks the session's tasks that are live or unread in the restored store
     */
    void onRestored(List<Long> knownTasks);

    /** Receives each event that concerns tasks. */
    void onTaskEvent(ClientEvent event);

    /** Called after each frame, and after the stream has closed or failed permanently. */
    void onStateChanged();
  }

  private final ClientHello hello;
  private final LongSupplier clock;
  private final Listener listener;
  private final Outbox<ClientMessage> outbox = new Outbox<>();
  private final DefinitionTable<Object, Long> definitions = new DefinitionTable<>();
  public final CallDeduplicator calls;
  private final OutcomeAck.Builder pendingAcks = OutcomeAck.newBuilder();
  private final StoredSessionState storedState = new StoredSessionState();
  private boolean hasUrgentAck;
  private long acksSentAtMillis;

  private @Nullable Consumer<ClientFrame> stream;
  private @Nullable LeaseSettings leaseSettings;
  private @Nullable CapacityStatus capacity;
  private long sessionId;
  private long firstNumber;
  private long nextNumber;
  private StorePosition position = StorePosition.getDefaultInstance();

  /** The last restore's first message. Until it is stored, each hello reports the restore again. */
  private long restoreSequence;

  /** The value of {@link #nextNumber} at the last restore. */
  private long restoreNumber;

  /** Each restore suspends sending until its {@link #resumeSending}. */
  private int suspensionCount;

  private long outcomesReceived;
  private long liveTaskCount;
  private long lastSentAtMillis;

  private long closeSequence = Long.MAX_VALUE;
  private boolean closeConfirmed;
  private @Nullable CoordinatorRpcException failure;

  /** {@code clock} returns monotonic milliseconds. */
  public ClientCore(ClientHello hello, LongSupplier clock, Listener listener) {
    this.hello = hello;
    this.clock = clock;
    this.listener = listener;
    this.calls =
        new CallDeduplicator(
            clock, reply -> sendMessage(ClientMessage.newBuilder().setReply(reply)));
  }

  @Override
  public void onStreamOpened(Consumer<ClientFrame> newStream) {
    stream = newStream;
    sendFrame(
        ClientFrame.newBuilder()
            .setHello(
                hello.toBuilder()
                    .setSession(sessionId)
                    .setOutcomesReceived(outcomesReceived)
                    .setPosition(position)
                    .setRestoreUnfinished(!isStored(restoreSequence))
                    .setFirstNumber(firstNumber)));
  }

  @Override
  public void onStreamClosed() {
    stream = null;
    leaseSettings = null;
    listener.onStateChanged();
  }

  @Override
  public @Nullable LeaseSettings getLeaseSettings() {
    return leaseSettings;
  }

  @Override
  public void onConnectionFailed(CoordinatorRpcException reason) {
    failure = reason;
    listener.onStateChanged();
  }

  @Override
  public void onFrame(ToClientFrame frame) {
    if (frame.hasWelcome()) {
      handleWelcome(frame.getWelcome());
    }
    markStored(frame.getAck().getSequence());
    position = frame.getAck().getPosition();
    for (ClientEvent event : frame.getEventsList()) {
      handleEvent(event);
    }
    if (frame.hasLiveTaskCount()) {
      liveTaskCount = frame.getLiveTaskCount();
    }
    listener.onStateChanged();
    requestFlush();
  }

  private void handleWelcome(ClientWelcome welcome) {
    sessionId = welcome.getSession();
    definitions.limitBytes(welcome.getMaxDefinitionBytes());
    leaseSettings = welcome.getLeaseSettings();
    nextNumber = Math.max(nextNumber, welcome.getNextNumber());
    firstNumber = firstNumber == 0 ? nextNumber : firstNumber;
    markStored(welcome.getSequence());
    outbox.rewind();
    if (isStored(closeSequence)) {
      sendClose(); // This stream's hello has attached to the session again.
    }
    listener.onWelcome(welcome.getCounts());
    if (welcome.getRestored()) {
      handleRestore(welcome);
    }
  }

  private void markStored(long sequence) {
    outbox.markStored(sequence, storedState::addMessage);
  }

  private void handleRestore(ClientWelcome welcome) {
    suspensionCount++;
    if (!storedState.isCompleteAfter(welcome.getSequence())) {
      failure =
          new CoordinatorRpcException(
              "the coordinator was restored from a backup that lacks blackboard values, and a client keeps only the last %d MiB that it has published: open a new client"
                  .formatted(StoredSessionState.MAX_BLACKBOARD_BYTES >> 20),
              null);
      return;
    }
    outcomesReceived = 0;
    restoreNumber = nextNumber;
    calls.onRestored();
    // These messages name an attempt by its id, which may now be another's.
    outbox.replaceUnsent(message -> message.hasReply() || message.hasOutputAck(), NO_OP_MESSAGE);
    // These frames bypass the outbox, since they must precede its messages.
    storedState
        .listMessages()
        .forEach(message -> sendMessages(List.of(message), welcome.getSequence()));
    restoreSequence = outbox.add(NO_OP_MESSAGE);
    listener.onRestored(welcome.getKnownTasksList());
  }

  /** Must follow each {@link Listener#onRestored}, once the coordinator has the session's code. */
  public void resumeSending() {
    suspensionCount--;
    requestFlush();
  }

  /**
   * Whether the coordinator has been restored since {@link #allocateNumber} returned {@code
   * number}.
   */
  public boolean precedesRestore(long number) {
    return number < restoreNumber;
  }

  /** Whether a task with this number can only have been submitted by this client. */
  public boolean isOwnNumber(long number) {
    return !isNamed() || number >= firstNumber;
  }

  private void handleEvent(ClientEvent event) {
    outcomesReceived = Math.max(outcomesReceived, event.getFinished().getSequence());
    switch (event.getEventCase()) {
      case CAPACITY -> capacity = event.getCapacity();
      case CLOSED -> closeConfirmed = true;
      default -> listener.onTaskEvent(event);
    }
  }

  /** Numbers a task, definition or batch. Tasks must be sent in the order of their numbers. */
  public long allocateNumber() {
    return nextNumber++;
  }

  /** Returns the id of the definition for {@code key}, and first sends a new definition. */
  public long getOrSendDefinition(Object key, Supplier<Definition.Builder> definition) {
    Long existingId = definitions.get(key);
    if (existingId != null) {
      return existingId;
    }
    long id = allocateNumber();
    Definition built = definition.get().setId(id).build();
    boolean clearsTable = definitions.add(key, id, built.getSerializedSize());
    sendMessage(
        ClientMessage.newBuilder()
            .setDefine(Define.newBuilder().setDefinition(built).setClearTable(clearsTable)));
    return id;
  }

  /** Queues the message, and returns the sequence number for {@link #isStored}. */
  public long sendMessage(ClientMessage.Builder message) {
    return outbox.add(message.build());
  }

  /**
   * Like {@link #sendMessage}, for a task. The message may be delayed until {@link #requestFlush},
   * the next incoming frame or the next tick.
   */
  public long submitTask(
      long task, long definition, long batchIndex, TaskAttributes attributes, ByteString argument) {
    SubmitMessageBuilder builder =
        outbox.getOpenBuilder() instanceof SubmitMessageBuilder last
                && last.canAppend(task, definition, batchIndex, attributes)
            ? last
            : new SubmitMessageBuilder(task, definition, batchIndex, attributes);
    return outbox.appendToBuilder(builder, builder.addArgument(argument));
  }

  public void requestFlush() {
    outbox.requestFlush();
    flush();
  }

  /** An {@code urgent} acknowledgement goes at the next flush; another may wait for a frame. */
  public void acknowledgeOutcome(long task, boolean urgent) {
    pendingAcks.addTasks(task);
    hasUrgentAck |= urgent;
  }

  /** Queues the pending acknowledgements ahead of any later message. */
  public void sendAcknowledgements() {
    if (pendingAcks.getTasksCount() > 0) {
      sendMessage(ClientMessage.newBuilder().setOutcomeAck(pendingAcks));
      pendingAcks.clear();
      acksSentAtMillis = clock.getAsLong();
    }
    hasUrgentAck = false;
  }

  public void close() {
    calls.rejectWaitingCalls(
        "the client closed before it pumped the call, so the handler never ran");
    sendAcknowledgements();
    sendClose();
  }

  private void sendClose() {
    closeSequence = sendMessage(ClientMessage.newBuilder().setClose(Close.getDefaultInstance()));
  }

  public void tick() {
    calls.rejectExpiredCalls();
    hasUrgentAck |= clock.getAsLong() - acksSentAtMillis >= ACK_LINGER_MILLIS;
    requestFlush();
    if (leaseSettings != null
        && clock.getAsLong() - lastSentAtMillis >= leaseSettings.getHeartbeatMillis()) {
      sendFrame(ClientFrame.newBuilder());
    }
  }

  public void flush() {
    if (leaseSettings == null || suspensionCount > 0 || !outbox.canTakeBatch()) {
      return;
    }
    if (hasUrgentAck
        || outbox.isFlushDue()
        || pendingAcks.getTasksCount() >= MAX_ACKS_PER_MESSAGE) {
      sendAcknowledgements();
    }
    for (Outbox.Batch<ClientMessage> batch = outbox.takeBatch();
        batch != null;
        batch = outbox.takeBatch()) {
      sendMessages(batch.messages(), batch.sequence());
    }
  }

  private void sendMessages(List<ClientMessage> messages, long sequence) {
    ClientFrame.Builder frame = ClientFrame.newBuilder().setSequence(sequence);
    messages.forEach(message -> frame.addMessages(detachRestoredBatch(message)));
    sendFrame(frame);
  }

  /** A stored batch accepts no gap in its inputs, so after a restore the rest are single tasks. */
  private ClientMessage detachRestoredBatch(ClientMessage message) {
    Definition definition = message.getDefine().getDefinition();
    if (!definition.hasBatch() || !precedesRestore(definition.getBatch().getId())) {
      return message;
    }
    ClientMessage.Builder detached = message.toBuilder();
    detached.getDefineBuilder().getDefinitionBuilder().clearBatch();
    return detached.build();
  }

  private void sendFrame(ClientFrame.Builder frame) {
    lastSentAtMillis = clock.getAsLong();
    requireNonNull(stream).accept(frame.setSentAt(lastSentAtMillis).build());
  }

  /** Reads the clock of {@code ClientFrame.sent_at}. */
  public long getClockMillis() {
    return clock.getAsLong();
  }

  public long getSessionId() {
    return sessionId;
  }

  public boolean isStored(long sequence) {
    return outbox.getLastStoredSequence() >= sequence;
  }

  /** Whether the coordinator has sent every event from before this client attached. */
  public boolean isCaughtUp() {
    return capacity != null;
  }

  /** Whether the messages that the coordinator has not stored have reached their limit. */
  public boolean isOutboxFull() {
    return outbox.getLastAddedSequence() - outbox.getLastStoredSequence() >= MAX_UNSTORED_MESSAGES
        || outbox.getByteCount() >= MAX_UNSTORED_BYTES;
  }

  public boolean isCoordinatorFull() {
    return capacity != null && capacity.getFull();
  }

  public int getSlotCount() {
    return capacity == null ? 0 : capacity.getSlots();
  }

  /** The session's live tasks at the last frame, including those of earlier clients. */
  public long getLiveTaskCount() {
    return liveTaskCount;
  }

  public boolean isNamed() {
    return !hello.getSessionName().isEmpty();
  }

  public boolean isClosing() {
    return closeSequence != Long.MAX_VALUE;
  }

  public boolean isCloseConfirmed() {
    return closeConfirmed;
  }

  public @Nullable CoordinatorRpcException getFailure() {
    return failure;
  }
}
