package dev.pumphouse.common.protocol;

import com.google.protobuf.MessageLite;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A peer's messages to the coordinator, retained until they are acknowledged. Each takes the next
 * sequence number, or one for each task if it is about several.
 *
 * <p>Only a few frames may be in flight. So a single message is sent at once, and under load a
 * frame holds all the messages that were added while the previous frames were being stored. A
 * message that is not urgent can be deferred, so that it shares a frame with others. The owner
 * bounds the outbox, using {@link #getByteCount}. Not thread-safe.
 */
public final class Outbox<M extends MessageLite> {
  /** The coordinator may delay the acknowledgement of one frame, but never of two. */
  private static final int SMALL_FRAMES_IN_FLIGHT = 2;

  /**
   * A frame costs as much as a thousand small tasks, so only a frame that reaches a batch threshold
   * may exceed {@link #SMALL_FRAMES_IN_FLIGHT}.
   */
  private static final int MAX_FRAMES_IN_FLIGHT = 4;

  private static final int BATCH_THRESHOLD_COUNT = 4096;
  private static final int BATCH_THRESHOLD_BYTES = 128 << 10;

  /** Messages for one frame. {@code sequence} is the sequence number of the last message. */
  public record Batch<M>(List<M> messages, long sequence) {}

  private record Entry<M>(M message, long sequence, long bytes) {}

  private final ArrayDeque<Long> framesInFlight = new ArrayDeque<>();
  private final ArrayDeque<Entry<M>> sent = new ArrayDeque<>();
  private final ArrayDeque<Entry<M>> unsent = new ArrayDeque<>();
  private final MessageCoalescer<M> coalescer = new MessageCoalescer<>(this::enqueueBuiltMessage);
  private long openBuilderBytes;
  private long lastAddedSequence;
  private long lastSentSequence;
  private long lastStoredSequence;
  private long byteCount;
  private long bytesInFlight;
  private boolean flushRequested;

  /** Adds {@code message}, requests a flush, and returns the message's sequence number. */
  public long add(M message) {
    flushRequested = true;
    return addDeferred(message);
  }

  /**
   * Adds {@code message} without requesting a flush. It is sent with the next urgent message, when
   * a batch threshold is reached, or after {@link #requestFlush}.
   */
  public long addDeferred(M message) {
    coalescer.closeBuilder();
    unsent.add(new Entry<>(message, ++lastAddedSequence, message.getSerializedSize()));
    byteCount += message.getSerializedSize();
    return lastAddedSequence;
  }

  /**
   * Accounts for one more task in a deferred message, which is built when its builder is closed.
   *
   * @param message a new builder, or the result of {@link #getOpenBuilder()}
   * @return the task's sequence number
   */
  public long appendToBuilder(Supplier<M> message, long taskBytes) {
    if (!message.equals(coalescer.getOpenBuilder())) {
      coalescer.appendBuilder(message);
    }
    openBuilderBytes += taskBytes;
    byteCount += taskBytes;
    return ++lastAddedSequence;
  }

  /** Returns the builder of the last message, if it is unsent and below the batch threshold. */
  public @Nullable Supplier<M> getOpenBuilder() {
    return openBuilderBytes < BATCH_THRESHOLD_BYTES ? coalescer.getOpenBuilder() : null;
  }

  private void enqueueBuiltMessage(M message) {
    unsent.add(new Entry<>(message, lastAddedSequence, openBuilderBytes));
    openBuilderBytes = 0;
  }

  public void requestFlush() {
    flushRequested = lastAddedSequence > lastSentSequence;
  }

  public boolean canTakeBatch() {
    return framesInFlight.size()
        < (hasReachedBatchThreshold() ? MAX_FRAMES_IN_FLIGHT : SMALL_FRAMES_IN_FLIGHT);
  }

  /** Whether a frame should be sent as soon as {@link #canTakeBatch} permits. */
  public boolean isFlushDue() {
    return flushRequested || hasReachedBatchThreshold();
  }

  private boolean hasReachedBatchThreshold() {
    return lastAddedSequence - lastSentSequence >= BATCH_THRESHOLD_COUNT
        || byteCount - bytesInFlight >= BATCH_THRESHOLD_BYTES;
  }

  /** Returns the next frame's messages, or null if no frame is due or permitted. */
  public @Nullable Batch<M> takeBatch() {
    if (!isFlushDue() || !canTakeBatch()) {
      return null;
    }
    coalescer.closeBuilder();
    List<M> messages = new ArrayList<>();
    long limitBytes = bytesInFlight + Protocol.FRAME_BYTES;
    while (!unsent.isEmpty() && bytesInFlight < limitBytes) {
      Entry<M> entry = unsent.remove();
      sent.add(entry);
      messages.add(entry.message());
      bytesInFlight += entry.bytes();
      lastSentSequence = entry.sequence();
    }
    flushRequested &= !unsent.isEmpty();
    framesInFlight.add(lastSentSequence);
    return new Batch<>(messages, lastSentSequence);
  }

  /** Drops the messages up to {@code sequence}, which the coordinator has acknowledged. */
  public void markStored(long sequence) {
    markStored(sequence, (message, messageSequence) -> {});
  }

  /**
   * Like {@link #markStored(long)}, and passes each dropped message and its sequence to {@code
   * onStored}.
   */
  public void markStored(long sequence, ObjLongConsumer<M> onStored) {
    lastStoredSequence = Math.max(lastStoredSequence, sequence);
    framesInFlight.removeIf(frame -> frame <= sequence);
    while (!sent.isEmpty() && sent.element().sequence() <= sequence) {
      onStored.accept(sent.element().message(), sent.element().sequence());
      long entryBytes = sent.remove().bytes();
      byteCount -= entryBytes;
      bytesInFlight -= entryBytes;
    }
  }

  /** Puts the frames in flight back in front of the unsent messages, for a new stream. */
  public void rewind() {
    while (!sent.isEmpty()) {
      unsent.addFirst(sent.removeLast());
    }
    framesInFlight.clear();
    bytesInFlight = 0;
    lastSentSequence = Math.min(lastSentSequence, lastStoredSequence);
    requestFlush();
  }

  /** Replaces the unsent messages that match {@code filter}. Each keeps its sequence number. */
  public void replaceUnsent(Predicate<M> filter, M replacement) {
    for (int remaining = unsent.size(); remaining > 0; remaining--) {
      Entry<M> entry = unsent.remove();
      unsent.add(
          filter.test(entry.message())
              ? new Entry<>(replacement, entry.sequence(), entry.bytes())
              : entry);
    }
  }

  /** Returns every unacknowledged message, in order. */
  public List<M> listUnacknowledged() {
    coalescer.closeBuilder();
    return Stream.concat(sent.stream(), unsent.stream()).map(Entry::message).toList();
  }

  public long getLastAddedSequence() {
    return lastAddedSequence;
  }

  public long getLastStoredSequence() {
    return lastStoredSequence;
  }

  public boolean isEmpty() {
    return sent.isEmpty() && lastAddedSequence == lastSentSequence;
  }

  public long getByteCount() {
    return byteCount;
  }
}
