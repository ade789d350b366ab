package dev.pumphouse.worker.pipe;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.task.LogLevel;
import dev.pumphouse.worker.attempt.Attempt;
import dev.pumphouse.worker.attempt.AttemptHost;
import dev.pumphouse.worker.attempt.FailureInfo;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The worker's end of the pipe: sends frames to the agent, and waits for responses to requests. */
public final class AgentPipe implements AttemptHost {
  private static final int REQUIRED_STACK_FRAMES = 256;

  private final FrameReceiver receiver;
  private final FrameWriter writer;
  private final Map<String, Object> workerState = new ConcurrentHashMap<>();
  private final Map<String, byte[]> blackboard = new ConcurrentHashMap<>();
  private final Map<Long, Frame> responses = new ConcurrentHashMap<>();
  private final AtomicLong lastRequestNumber = new AtomicLong();

  private volatile String scratchRoot = "";

  public AgentPipe(FrameReceiver receiver, OutputStream out) {
    this.receiver = receiver;
    writer = new FrameWriter(out);
  }

  public void setScratchRoot(String directory) {
    scratchRoot = directory;
  }

  public void send(Frame frame) {
    synchronized (writer) {
      try {
        writer.write(frame);
        writer.flush();
      } catch (IOException e) {
        Runtime.getRuntime().halt(1); // The agent is dead, so no result can be delivered.
      }
    }
  }

  /** Handles a REPLY, VALUE or VALUE_CHANGED. Call it in pipe order, or a stale value is cached. */
  public void receive(Frame frame) {
    if (frame.type() == Frame.Type.VALUE_CHANGED) {
      blackboard.remove(frame.getText(0));
      return;
    }
    if (frame.type() == Frame.Type.VALUE && frame.getPart(1).length > 0) {
      blackboard.put(frame.getText(0), frame.getPart(1));
    }
    responses.put(frame.getNumber(0), frame);
  }

  @Override
  public void reportProgress(long attemptId, int percent, String message) {
    send(new Frame(Frame.Type.PROGRESS, new long[] {attemptId, percent}, message.getBytes(UTF_8)));
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // Both ends are the same jar.
  public void writeLog(LogLevel level, String text) {
    send(new Frame(Frame.Type.LOG, level.ordinal(), text.getBytes(UTF_8)));
  }

  @SuppressWarnings("EnumOrdinal") // Both ends are the same jar.
  public void writeLogEvent(LogLevel level, String text, byte[] event) {
    send(new Frame(Frame.Type.LOG, level.ordinal(), text.getBytes(UTF_8), event));
  }

  @Override
  public byte[] callHandler(long attemptId, String handler, byte[] arguments) {
    Frame reply = sendRequest(Frame.Type.CALL, attemptId, handler.getBytes(UTF_8), arguments);
    FailureInfo failureInfo = reply.getFailure();
    if (failureInfo != null) {
      throw Attempt.createCallException(handler, failureInfo);
    }
    return reply.getPart(0);
  }

  @Override
  public byte @Nullable [] getEncodedValue(String key) {
    byte[] value = blackboard.get(key);
    if (value == null) {
      value = sendRequest(Frame.Type.GET, 0, key.getBytes(UTF_8)).getPart(1);
    }
    return value.length == 0 ? null : value;
  }

  @Override
  public Path getScratchDirectory(long attemptId) {
    return Path.of(scratchRoot, Long.toString(attemptId));
  }

  @Override
  public Map<String, Object> getWorkerState() {
    return workerState;
  }

  /** Waits uninterruptibly: returning early would leave it unknown whether a handler ran. */
  private Frame sendRequest(Frame.Type type, long attemptId, byte[]... parts) {
    probeStack(REQUIRED_STACK_FRAMES);
    long number = lastRequestNumber.incrementAndGet();
    send(new Frame(type, new long[] {number, attemptId, receiver.getFramesRead()}, parts));
    while (true) {
      long readCount = receiver.getReadCount();
      Frame response = responses.remove(number);
      if (response != null) {
        return response;
      }
      receiver.awaitReadAfter(readCount);
    }
  }

  /** A task's stack must overflow here, if at all, and not partway through a frame. */
  private static void probeStack(int frames) {
    if (frames > 0) {
      probeStack(frames - 1);
    }
  }
}
