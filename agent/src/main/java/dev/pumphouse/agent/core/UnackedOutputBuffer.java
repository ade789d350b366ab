package dev.pumphouse.agent.core;

import dev.pumphouse.proto.Chunk;
import dev.pumphouse.proto.OutputAck;
import java.util.ArrayDeque;
import java.util.List;

/** The chunks of an attempt's streamed output that its client has not acknowledged. */
final class UnackedOutputBuffer {
  private static final int MAX_BYTES = 1 << 20;

  private final ArrayDeque<Chunk> chunks = new ArrayDeque<>();
  private long byteCount;
  private long lastChunkNumber;

  /** The client has left, so no chunk is retained and there is no backpressure. */
  private boolean unwatched;

  boolean isFull() {
    return byteCount >= MAX_BYTES;
  }

  /** Numbers the chunk, and returns whether it must be sent. */
  boolean addChunk(Chunk.Builder chunk) {
    chunk.setNumber(++lastChunkNumber);
    if (!unwatched) {
      chunks.add(chunk.build());
      byteCount += chunks.getLast().getSerializedSize();
    }
    return !unwatched;
  }

  void acknowledgeChunks(OutputAck ack) {
    unwatched |= ack.getUnwatched();
    while (!chunks.isEmpty() && (unwatched || chunks.element().getNumber() <= ack.getNumber())) {
      byteCount -= chunks.remove().getSerializedSize();
    }
  }

  List<Chunk> listChunks() {
    return List.copyOf(chunks);
  }
}
