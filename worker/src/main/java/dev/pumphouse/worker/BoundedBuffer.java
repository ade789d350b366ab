package dev.pumphouse.worker;

import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Collects an encoded value. Past {@link ValueCodec#MAX_BYTES}, or when the heap is full, it only
 * counts, so that a value which is too large is reported as such in a heap of any size.
 */
final class BoundedBuffer extends OutputStream {
  private static final int FIRST_CHUNK_BYTES = 512;
  private static final int MAX_CHUNK_BYTES = 256 << 10;

  private final List<byte[]> fullChunks = new ArrayList<>();
  private byte[] chunk = new byte[FIRST_CHUNK_BYTES];
  private int chunkOffset;
  private long byteCount;
  private @Nullable OutOfMemoryError allocationFailure;

  @Override
  public void write(int value) {
    if (chunkOffset < chunk.length) {
      chunk[chunkOffset++] = (byte) value;
      byteCount++;
    } else {
      write(new byte[] {(byte) value}, 0, 1);
    }
  }

  @Override
  public void write(byte[] bytes, int offset, int length) {
    byteCount += length;
    try {
      for (int copied = 0;
          copied < length && byteCount <= ValueCodec.MAX_BYTES && allocationFailure == null; ) {
        if (chunkOffset == chunk.length) {
          fullChunks.add(chunk);
          chunk = new byte[Math.min(MAX_CHUNK_BYTES, 2 * chunk.length)];
          chunkOffset = 0;
        }
        int count = Math.min(length - copied, chunk.length - chunkOffset);
        System.arraycopy(bytes, offset + copied, chunk, chunkOffset, count);
        chunkOffset += count;
        copied += count;
      }
    } catch (OutOfMemoryError e) {
      allocationFailure = e;
      fullChunks.clear();
    }
  }

  /** {@code description} names the value in an error. */
  byte[] toByteArray(String description) {
    if (byteCount > ValueCodec.MAX_BYTES) {
      throw new ValueException.TooLarge(description, byteCount);
    }
    if (allocationFailure != null) {
      throw allocationFailure;
    }
    byte[] bytes = new byte[(int) byteCount];
    int offset = 0;
    for (byte[] fullChunk : fullChunks) {
      System.arraycopy(fullChunk, 0, bytes, offset, fullChunk.length);
      offset += fullChunk.length;
    }
    System.arraycopy(chunk, 0, bytes, offset, chunkOffset);
    return bytes;
  }
}
