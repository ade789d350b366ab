package dev.pumphouse.worker.pipe;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/**
 * Reads the agent's frames, one thread at a time. A thread that waits for a frame reads the pipe
 * itself, which saves a thread switch. A background thread reads whenever no other thread does, so
 * that a cancellation, a revocation or end of file is handled while a task runs.
 */
public abstract class FrameReceiver implements Runnable {
  private static final long POLL_MILLIS = 2;

  private final FrameReader reader;
  private volatile long readCount;
  private volatile long framesRead;
  private boolean reading;

  /** Whether a thread has waited for frames since the background thread last polled. */
  private boolean readRequested;

  public FrameReceiver(InputStream fromAgent) {
    reader = new FrameReader(fromAgent);
  }

  /** Called on the thread that has read {@code frames}. */
  public abstract void onFrames(List<Frame> frames);

  /** Ends the process. An {@link IOException} means that the agent has closed the pipe. */
  public abstract void onReadFailure(Throwable cause);

  /** Call this before checking the condition that {@link #awaitReadAfter} is to wait for. */
  public final long getReadCount() {
    return readCount;
  }

  public final long getFramesRead() {
    return framesRead;
  }

  /** Waits uninterruptibly until the read count differs from {@code seenReadCount}. */
  public final void awaitReadAfter(long seenReadCount) {
    synchronized (this) {
      readRequested = true;
      if (reading || readCount != seenReadCount) {
        awaitOtherReader(seenReadCount);
        return;
      }
      reading = true;
    }
    readFrames();
  }

  private synchronized void awaitOtherReader(long seenReadCount) {
    boolean interrupted = false;
    while (readCount == seenReadCount) {
      try {
        wait();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // One thread reads at a time.
  private void readFrames() {
    try {
      List<Frame> frames = reader.read();
      framesRead += frames.size();
      onFrames(frames);
      synchronized (this) {
        reading = false;
        readCount++;
        notifyAll();
      }
    } catch (Throwable cause) {
      onReadFailure(cause);
    }
  }

  /** The loop of the background thread. */
  @Override
  public final void run() {
    while (true) {
      if (tryBecomeReader()) {
        readFrames();
      } else {
        try {
          Thread.sleep(POLL_MILLIS);
        } catch (InterruptedException e) {
          // A task interrupted this thread, which only makes the next poll early.
        }
      }
    }
  }

  private synchronized boolean tryBecomeReader() {
    if (readRequested) {
      readRequested = false;
      return false;
    }
    if (reading) {
      awaitOtherReader(readCount); // An idle worker must not poll.
      return false;
    }
    reading = true;
    return true;
  }
}
