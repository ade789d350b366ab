package dev.pumphouse.worker.pipe;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/** Writes frames, many to a system call. Not thread-safe. */
public final class FrameWriter {
  private static final int MAX_HEADER_BYTES = 128;

  private final OutputStream out;
  private final ByteBuffer buffer = ByteBuffer.allocate(64 << 10);

  public FrameWriter(OutputStream out) {
    this.out = out;
  }

  @SuppressWarnings("EnumOrdinal") // Both ends are the same jar.
  public void write(Frame frame) throws IOException {
    if (buffer.remaining() < MAX_HEADER_BYTES) {
      flush();
    }
    buffer.put((byte) frame.type().ordinal());
    buffer.put((byte) frame.numbers().length).put((byte) frame.parts().length);
    for (long number : frame.numbers()) {
      buffer.putLong(number);
    }
    for (byte[] part : frame.parts()) {
      buffer.putInt(part.length);
    }
    for (byte[] part : frame.parts()) {
      // Write in chunks, because a file stream copies all that it is given into native memory
      // first.
      for (int copiedBytes = 0; copiedBytes < part.length; ) {
        if (!buffer.hasRemaining()) {
          flush();
        }
        int count = Math.min(buffer.remaining(), part.length - copiedBytes);
        buffer.put(part, copiedBytes, count);
        copiedBytes += count;
      }
    }
  }

  public void flush() throws IOException {
    out.write(buffer.array(), 0, buffer.position());
    out.flush();
    buffer.clear();
  }
}
