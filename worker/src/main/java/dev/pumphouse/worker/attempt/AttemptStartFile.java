package dev.pumphouse.worker.attempt;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.jspecify.annotations.Nullable;

/**
 * Records the id of the last attempt that each slot has started, in a file that an agent and its
 * workers share. A slot starts attempts in the order of their ids, so if the agent is killed, its
 * successor knows that those with higher ids never ran. The file is never synced, and so is valid
 * only until the host reboots. Thread-safe.
 */
public final class AttemptStartFile implements Closeable {
  /** The header and each slot have one cache line. */
  public static final int ENTRY_BYTES = 64;

  /** Mapping the file loads classes, which costs about as much as this many writes. */
  private static final int WRITES_BEFORE_MAPPING = 2048;

  private String path = "";
  private @Nullable RandomAccessFile file;
  private @Nullable ByteBuffer mapping;
  private long writeCount;

  /**
   * Returns the offset in the file of the attempt id, which is big-endian, of {@code slotIndex}.
   */
  public static int getOffset(int slotIndex) {
    return (slotIndex + 1) * ENTRY_BYTES;
  }

  /** Nothing is recorded if {@code filePath} is empty. */
  public synchronized void open(String filePath) throws IOException {
    path = filePath;
    file = path.isEmpty() ? null : new RandomAccessFile(path, "rw");
  }

  /** Must return before any code of the attempt runs. */
  public synchronized void recordStart(int slotIndex, long attemptId) throws IOException {
    int offset = getOffset(slotIndex);
    if (mapping != null && offset < mapping.limit()) {
      mapping.putLong(offset, attemptId);
      VarHandle.storeStoreFence();
    } else if (file != null) {
      file.seek(offset);
      file.write(ByteBuffer.allocate(Long.BYTES).putLong(attemptId).array()); // In one system call.
      if (++writeCount == WRITES_BEFORE_MAPPING) {
        tryMapFile();
      }
    }
  }

  /** Opens the file again, since an interrupt during {@code map} closes its descriptor. */
  private void tryMapFile() {
    try (RandomAccessFile copy = new RandomAccessFile(path, "rw")) {
      mapping = copy.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, copy.length());
    } catch (IOException interruptedOrUnsupported) {
      // Each start still takes a write, which is only slower.
    }
  }

  @Override
  public synchronized void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }
}
