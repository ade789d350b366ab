package dev.pumphouse.worker.output;

import dev.pumphouse.task.LogLevel;
import dev.pumphouse.worker.pipe.AgentPipe;
import dev.pumphouse.worker.pipe.Frame;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/**
 * The stream under a worker's {@code System.out} or {@code System.err}. When a write returns, its
 * bytes are outside the JVM, so no exit, crash or kill can lose them.
 */
final class TaskOutputStream extends OutputStream {
  /** Mapping a file loads classes, which costs about as much as sending this many frames. */
  private static final int PARTIAL_LINES_BEFORE_MAPPING = 1024;

  private static final int MAX_WRITE_BYTES = 32 << 10;
  private static final byte[] NO_BYTES = {};

  private final AgentPipe agent;
  private final LogLevel level;
  private String path = "";
  private @Nullable FileOutputStream fifo;
  private @Nullable UnsentOutput unsent;
  private long sentBytes;
  private long partialLineCount;

  TaskOutputStream(AgentPipe agent, LogLevel level) {
    this.agent = agent;
    this.level = level;
  }

  /**
   * @param isFifo whether {@code file} is the FIFO that child processes also write to, and takes
   *     all bytes. Otherwise it is where to create the {@link UnsentOutput}.
   */
  synchronized void useFile(String file, boolean isFifo) throws IOException {
    path = file;
    fifo = isFifo ? new FileOutputStream(file, /* append= */ true) : null;
  }

  @Override
  public void write(int b) throws IOException {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
    // Write in chunks, because each chunk is copied.
    for (int done = 0; done < length; done += MAX_WRITE_BYTES) {
      int count = Math.min(MAX_WRITE_BYTES, length - done);
      if (fifo != null) {
        fifo.write(bytes, offset + done, count);
      } else if (hasNewline(bytes, offset + done, count)
          || !tryBuffer(bytes, offset + done, count)) {
        sendFrame(bytes, offset + done, count);
      }
    }
  }

  /** Sends the last line of a task or a hook, if it has no terminator. */
  synchronized void sendPartialLine() {
    if (unsent != null && unsent.getByteCount() > 0) {
      sendFrame(NO_BYTES, 0, 0);
    }
  }

  private static boolean hasNewline(byte[] bytes, int offset, int length) {
    for (int index = offset + length - 1; index >= offset; index--) {
      if (bytes[index] == '\n') {
        return true;
      }
    }
    return false;
  }

  private boolean tryBuffer(byte[] bytes, int offset, int length) {
    if (unsent == null && ++partialLineCount % PARTIAL_LINES_BEFORE_MAPPING == 0) {
      try {
        unsent = new UnsentOutput(path);
        unsent.clear(sentBytes);
      } catch (IOException interruptedOrDiskFull) {
        // Each write still goes in a frame of its own, which is only slower.
      }
    }
    return unsent != null && unsent.tryAppend(bytes, offset, length);
  }

  @SuppressWarnings("EnumOrdinal") // Both ends are the same jar.
  private void sendFrame(byte[] bytes, int offset, int length) {
    byte[] data = new byte[(unsent == null ? 0 : unsent.getByteCount()) + length];
    if (unsent != null) {
      unsent.copyTo(data);
    }
    System.arraycopy(bytes, offset, data, data.length - length, length);
    agent.send(new Frame(Frame.Type.OUTPUT, level.ordinal(), data));
    sentBytes += data.length;
    if (unsent != null) {
      unsent.clear(sentBytes);
    }
  }
}
