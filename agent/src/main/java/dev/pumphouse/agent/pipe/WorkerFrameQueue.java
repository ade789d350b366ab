package dev.pumphouse.agent.pipe;

import dev.pumphouse.worker.pipe.Frame;
import dev.pumphouse.worker.pipe.FrameWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The frames to be written to a worker. A worker may be frozen, so only its writer thread may block
 * on the pipe. A sender saves that thread switch when the frames are small and the pipe is known to
 * be empty, since such a write cannot block.
 */
final class WorkerFrameQueue {
  /** Half of the smallest pipe, which has one page. */
  private static final int MAX_DIRECT_WRITE_BYTES = 2048;

  private List<Frame> queue = new ArrayList<>();
  private @Nullable FrameWriter idleWriter;
  private long framesWritten;
  private long framesRead;
  private boolean suspended;
  private boolean closed;

  synchronized void sendFrames(List<Frame> frames) {
    if (idleWriter == null
        || framesRead != framesWritten
        || !isEmptyAndWritable()
        || !fitDirectWrite(frames)) {
      queue.addAll(frames);
      notifyAll();
      return;
    }
    try {
      writeFrames(frames, idleWriter);
    } catch (IOException e) {
      // The worker has exited, or is about to. The reader thread reports the exit.
    }
  }

  private boolean isEmptyAndWritable() {
    return queue.isEmpty() && !suspended && !closed;
  }

  private static boolean fitDirectWrite(List<Frame> frames) {
    long byteCount = 0;
    for (int i = 0; i < frames.size() && byteCount <= MAX_DIRECT_WRITE_BYTES; i++) {
      byteCount += frames.get(i).getByteCount();
    }
    return byteCount <= MAX_DIRECT_WRITE_BYTES;
  }

  /** {@code frame} tells how many frames the worker has read. */
  synchronized void recordReceivedFrame(Frame frame) {
    framesRead = Math.max(framesRead, frame.getFramesRead());
  }

  /** May block on the pipe, unless the caller is {@link #sendFrames}. */
  void writeFrames(List<Frame> frames, FrameWriter writer) throws IOException {
    synchronized (this) {
      framesWritten += frames.size();
    }
    for (Frame frame : frames) {
      writer.write(frame);
    }
    writer.flush();
  }

  /**
   * For the writer thread. Waits for frames, and returns none once the pipe is to be closed.
   *
   * @param writer what senders may use meanwhile
   */
  synchronized List<Frame> takeFrames(@Nullable FrameWriter writer) throws InterruptedException {
    idleWriter = writer;
    try {
      while ((queue.isEmpty() || suspended) && !closed) {
        wait();
      }
    } finally {
      idleWriter = null;
    }
    List<Frame> frames = queue;
    queue = new ArrayList<>();
    return closed ? new ArrayList<>() : frames;
  }

  /** Stops all further writes, but leaves the pipe open. */
  synchronized void suspendWrites() {
    suspended = true;
  }

  synchronized void close() {
    closed = true;
    notifyAll();
  }

  synchronized boolean isClosed() {
    return closed;
  }
}
