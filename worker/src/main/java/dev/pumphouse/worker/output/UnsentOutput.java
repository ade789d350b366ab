package dev.pumphouse.worker.output;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The start of a line that a worker has not yet sent, in a memory-mapped file. Appending needs no
 * system call, and the agent can still read the bytes after the worker is killed. Not thread-safe.
 */
public final class UnsentOutput {
  /** The file holds the stream offset of its first byte, the byte count, and then the bytes. */
  private static final int OFFSET_INDEX = 0;

  private static final int COUNT_INDEX = OFFSET_INDEX + Long.BYTES;
  private static final int DATA_INDEX = COUNT_INDEX + Integer.BYTES;
  private static final int FILE_BYTES = 8 << 10;

  private final ByteBuffer mapping;

  UnsentOutput(String path) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path, "rw")) {
      file.write(new byte[FILE_BYTES]); // A store into a sparse file faults on a full disk.
      mapping = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, FILE_BYTES);
    }
  }

  int getByteCount() {
    return mapping.getInt(COUNT_INDEX);
  }

  /** Returns false, and appends nothing, if the bytes do not fit. */
  boolean tryAppend(byte[] bytes, int offset, int length) {
    int count = getByteCount();
    if (length > FILE_BYTES - DATA_INDEX - count) {
      return false;
    }
    mapping.put(DATA_INDEX + count, bytes, offset, length);
    VarHandle.storeStoreFence();
    mapping.putInt(COUNT_INDEX, count + length);
    return true;
  }

  /** Copies the unsent bytes to the start of {@code destination}. */
  void copyTo(byte[] destination) {
    mapping.get(DATA_INDEX, destination, 0, getByteCount());
  }

  /** Empties the buffer, after the stream has been sent up to {@code streamOffset}. */
  void clear(long streamOffset) {
    mapping.putInt(COUNT_INDEX, 0);
    VarHandle.storeStoreFence();
    mapping.putLong(OFFSET_INDEX, streamOffset);
  }

  /** Returns what a dead worker wrote after the {@code receivedBytes} that reached the agent. */
  public static byte[] recoverBytes(Path path, long receivedBytes) {
    try {
      ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(path));
      if (file.limit() != FILE_BYTES || file.getLong(OFFSET_INDEX) != receivedBytes) {
        return new byte[0];
      }
      int count = file.getInt(COUNT_INDEX);
      byte[] bytes = new byte[Math.max(0, Math.min(count, FILE_BYTES - DATA_INDEX))];
      file.get(DATA_INDEX, bytes);
      return bytes;
    } catch (IOException neverCreated) {
      return new byte[0];
    }
  }
}
