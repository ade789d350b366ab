package dev.pumphouse.worker.pipe;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Reads frames, many to a system call. Not thread-safe. */
public final class FrameReader {
  private static final Frame.Type[] TYPES = Frame.Type.values();

  /**
   * A part's array starts at this size at most, and grows by {@link #PART_GROWTH_FACTOR} when it is
   * full, so that a corrupt length cannot exhaust the heap.
   */
  private static final int MAX_INITIAL_PART_BYTES = 8 << 20;

  private static final long PART_GROWTH_FACTOR = 16;

  private final InputStream in;
  private final ByteBuffer buffer = ByteBuffer.allocate(64 << 10).limit(0);

  public FrameReader(InputStream in) {
    this.in = in;
  }

  /**
   * Waits for a frame, and returns it with the complete frames that arrived with it.
   *
   * @throws EOFException when the other end has closed the pipe
   * @throws IllegalStateException if a frame is corrupt
   */
  public List<Frame> read() throws IOException {
    List<Frame> frames = new ArrayList<>();
    do {
      frames.add(readFrame());
    } while (hasCompleteFrame());
    return frames;
  }

  private boolean hasCompleteFrame() {
    if (buffer.remaining() < Frame.FIXED_BYTES) {
      return false;
    }
    int start = buffer.position();
    int lengthsOffset =
        start + Frame.FIXED_BYTES + Byte.toUnsignedInt(buffer.get(start + 1)) * Long.BYTES;
    int headerEnd = lengthsOffset + Byte.toUnsignedInt(buffer.get(start + 2)) * Integer.BYTES;
    if (headerEnd > buffer.limit()) {
      return false;
    }
    long end = headerEnd;
    for (int offset = lengthsOffset; offset < headerEnd; offset += Integer.BYTES) {
      end += Integer.toUnsignedLong(buffer.getInt(offset));
    }
    return end <= buffer.limit();
  }

  private Frame readFrame() throws IOException {
    fillBuffer(Frame.FIXED_BYTES);
    int typeIndex = Byte.toUnsignedInt(buffer.get());
    if (typeIndex >= TYPES.length) {
      throw new IllegalStateException("a frame has the unknown type " + typeIndex);
    }
    long[] numbers = new long[Byte.toUnsignedInt(buffer.get())];
    byte[][] parts = new byte[Byte.toUnsignedInt(buffer.get())][];
    fillBuffer(numbers.length * Long.BYTES + parts.length * Integer.BYTES);
    for (int i = 0; i < numbers.length; i++) {
      numbers[i] = buffer.getLong();
    }
    int[] lengths = new int[parts.length];
    for (int i = 0; i < parts.length; i++) {
      lengths[i] = buffer.getInt();
    }
    for (int i = 0; i < parts.length; i++) {
      parts[i] = readPart(lengths[i]);
    }
    return new Frame(TYPES[typeIndex], numbers, parts);
  }

  private byte[] readPart(int length) throws IOException {
    if (length < 0) {
      throw new IllegalStateException("a frame has a part of the negative length " + length);
    }
    byte[] part = new byte[Math.min(length, MAX_INITIAL_PART_BYTES)];
    for (int copiedBytes = 0; copiedBytes < length; ) {
      fillBuffer(1);
      if (copiedBytes == part.length) {
        part = Arrays.copyOf(part, (int) Math.min(length, part.length * PART_GROWTH_FACTOR));
      }
      int count = Math.min(buffer.remaining(), part.length - copiedBytes);
      buffer.get(part, copiedBytes, count);
      copiedBytes += count;
    }
    return part;
  }

  private void fillBuffer(int bytes) throws IOException {
    while (buffer.remaining() < bytes) {
      buffer.compact();
      int count = in.read(buffer.array(), buffer.position(), buffer.remaining());
      if (count < 0) {
        throw new EOFException();
      }
      buffer.position(buffer.position() + count).flip();
    }
  }
}
