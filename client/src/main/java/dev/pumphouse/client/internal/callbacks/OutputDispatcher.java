package dev.pumphouse.client.internal.callbacks;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.OutputListener;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.core.tasks.OutputSink;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.tasks.ResultDecoder;
import dev.pumphouse.proto.Chunk;
import dev.pumphouse.proto.ChunkOrBuilder;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.CommandOutput;
import dev.pumphouse.proto.OutputAck;
import dev.pumphouse.proto.TaskOutcome;
import java.util.Arrays;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes one command's or script's output to its listener: each chunk once, and in order. The agent
 * buffers unacknowledged chunks, and blocks the task when its buffer is full. The {@link
 * OutputSink} methods run under the session's lock.
 */
public final class OutputDispatcher implements OutputSink {
  private static final Logger LOG = LoggerFactory.getLogger(OutputDispatcher.class);

  private final ResultDecoder decoder;
  private final OutputListener listener;

  private long attemptId;
  private long lastReceivedNumber;
  private long lastAckedNumber;

  // Only the pump uses these: the listener's offset in each stream, and the attempt of those
  // offsets.
  private long deliveredAttemptId;
  private final long[] deliveredOffsets = new long[2];

  public OutputDispatcher(ResultDecoder decoder, OutputListener listener) {
    this.decoder = decoder;
    this.listener = listener;
  }

  @Override
  public void onChunk(TaskRecord task, Chunk chunk) {
    if (!isNewChunk(chunk)) {
      sendAck(task); // The last acknowledgement may have been lost.
    } else if (chunk.getNumber() == lastReceivedNumber + 1) {
      lastReceivedNumber = chunk.getNumber();
      decoder
          .monitor()
          .pump
          .postCallback(
              () -> {
                deliverChunk(chunk);
                decoder.monitor().runLocked(() -> acknowledgeChunk(task, chunk));
              });
    }
  }

  /**
   * A command's result has the chunks that were unacknowledged at its end, and the start of each
   * stream. A script's {@code outcome} has only the former.
   */
  @Override
  public void onTaskEnded(TaskRecord task, TaskOutcome outcome, boolean isCommand) {
    decoder
        .monitor()
        .pump
        .postCallback(
            () -> {
              if (isCommand) {
                deliverRemainingCommandOutput(task);
              } else if (outcome.hasScriptOutput()) {
                deliverRemainingOutput(outcome.getScriptOutput());
              } else if (outcome.getPid() != 0) {
                reportLostOutput(
                    decoder.describeTask(task)
                        + " ran on an agent that cannot stream a script's output");
              }
            });
  }

  private void deliverRemainingCommandOutput(TaskRecord task) {
    try {
      CommandOutput output = decoder.decodeCommandOutput(task);
      if (output != null) {
        deliverRemainingOutput(output);
      }
    } catch (PumphouseException e) {
      reportLostOutput(
          "the result of " + decoder.describeTask(task) + " cannot be read: " + e.getMessage());
    }
  }

  private void reportLostOutput(String reason) {
    LOG.warn("Output is missing: {}", reason);
    ListenerList.callListener(listener::onOutputLost);
  }

  private void deliverRemainingOutput(CommandOutput output) {
    for (Chunk chunk : output.getUnackedChunksList()) {
      if (chunk.getAttemptId() != deliveredAttemptId
          || chunk.getOffset() >= deliveredOffsets[getStreamIndex(chunk)]) {
        deliverChunk(chunk);
      }
    }
    // More remains only if this client's lease expired while the command continued.
    long lostBytes =
        deliverStreamRemainder(output.getStdout(), output.getStdoutBytes(), Chunk.newBuilder())
            + deliverStreamRemainder(
                output.getStderr(), output.getStderrBytes(), Chunk.newBuilder().setStderr(true));
    if (lostBytes > 0) {
      reportLostOutput(
          lostBytes + " bytes were written while this client was disconnected, and not kept");
    }
  }

  /** Returns how many of the stream's {@code totalBytes} bytes the listener will never get. */
  private long deliverStreamRemainder(ByteString captured, long totalBytes, Chunk.Builder stream) {
    long offset = deliveredOffsets[getStreamIndex(stream)];
    if (offset < captured.size()) {
      deliverChunk(
          stream
              .setAttemptId(deliveredAttemptId)
              .setOffset(offset)
              .setData(captured.substring((int) offset))
              .build());
    }
    return Math.max(0, totalBytes - Math.max(offset, captured.size()));
  }

  private static int getStreamIndex(ChunkOrBuilder chunk) {
    return chunk.getStderr() ? 1 : 0;
  }

  private boolean isNewChunk(Chunk chunk) {
    if (chunk.getAttemptId() != attemptId) {
      attemptId = chunk.getAttemptId();
      lastReceivedNumber = 0;
      lastAckedNumber = 0;
    }
    return chunk.getNumber() > lastReceivedNumber;
  }

  private void acknowledgeChunk(TaskRecord task, Chunk chunk) {
    if (chunk.getAttemptId() == attemptId && !task.isDone()) {
      lastAckedNumber = chunk.getNumber();
      sendAck(task);
    }
  }

  private void sendAck(TaskRecord task) {
    decoder
        .session()
        .core
        .sendMessage(
            ClientMessage.newBuilder()
                .setOutputAck(
                    OutputAck.newBuilder()
                        .setTask(task.number)
                        .setAttemptId(attemptId)
                        .setNumber(lastAckedNumber)));
  }

  private void deliverChunk(Chunk chunk) {
    if (chunk.getAttemptId() != deliveredAttemptId) {
      deliveredAttemptId = chunk.getAttemptId();
      Arrays.fill(deliveredOffsets, 0);
    }
    deliveredOffsets[getStreamIndex(chunk)] = chunk.getOffset() + chunk.getData().size();
    ListenerList.callListener(
        () ->
            listener.onOutput(chunk.getStderr(), chunk.getOffset(), chunk.getData().toByteArray()));
  }
}
