package dev.pumphouse.agent.core;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.LogMarkers;
import dev.pumphouse.common.protocol.Outbox;
import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.Chunk;
import dev.pumphouse.proto.CommandOutput;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.OutputAck;
import dev.pumphouse.proto.Progress;
import dev.pumphouse.proto.Reply;
import dev.pumphouse.proto.TaskOutcome;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** Queues each attempt's reports to the coordinator, in order. A full queue drops log lines. */
public final class AttemptReporter {
  /** While more bytes than this are unacknowledged, log lines are dropped. */
  private static final long MAX_BACKLOG_BYTES = 32 << 20;

  private final LongSupplier clock;
  private final Set<AssignedAttempt> attemptsWithUnsentProgress = new LinkedHashSet<>();
  Outbox<AgentMessage> outbox = new Outbox<>();

  AttemptReporter(LongSupplier clock) {
    this.clock = clock;
  }

  /** The attempt's own code has started. This is sent only with its first report, or at a tick. */
  public void recordStart(AssignedAttempt attempt, long pid) {
    attempt.startedAtMillis = clock.getAsLong();
    attempt.lastActiveAtMillis = attempt.startedAtMillis;
    attempt.pid = (int) pid;
  }

  /** The attempt's worker withdrew it unstarted, so its timeouts begin again in the next worker. */
  public void clearStart(AssignedAttempt attempt) {
    attempt.startedAtMillis = 0;
    attempt.startReported = false;
  }

  public void reportProgress(AssignedAttempt attempt, int percent, String message) {
    attempt.lastActiveAtMillis = clock.getAsLong();
    getOrCreateOutput(attempt).unsentProgress =
        Progress.newBuilder().setPercent(percent).setMessage(message).build();
    attemptsWithUnsentProgress.add(attempt);
  }

  public void reportLogLine(AssignedAttempt attempt, String level, String text) {
    reportLogEvent(attempt, level, text, ByteString.EMPTY);
  }

  /** {@code event} is empty for a line that is not from SLF4J. */
  public void reportLogEvent(AssignedAttempt attempt, String level, String text, ByteString event) {
    sendLogLine(attempt, getOrCreateOutput(attempt).logBudget, level, text, event);
  }

  /** Logs a line of the output that {@link #streamScriptOutput} has been given. */
  public void reportStreamedLogLine(AssignedAttempt attempt, String level, String text) {
    sendLogLine(
        attempt, getOrCreateOutput(attempt).streamedLogBudget, level, text, ByteString.EMPTY);
  }

  private void sendLogLine(
      AssignedAttempt attempt, LogBudget budget, String level, String text, ByteString event) {
    if (outbox.getByteCount() > MAX_BACKLOG_BYTES
        || !budget.tryAcquire(text.length() + event.size(), clock.getAsLong())) {
      budget.droppedLineCount++;
      return;
    }
    flushPendingReports(attempt, getOrCreateOutput(attempt));
    reportDroppedLines(attempt, budget);
    LogLine.Builder line =
        LogLine.newBuilder()
            .setLevel(level)
            .setText(text)
            .setEvent(event)
            .setStreamed(budget.streamed);
    outbox.addDeferred(attempt.newMessageBuilder().setLog(line).build());
  }

  /** {@code text} is empty if no worker is running the attempt. */
  public void reportThreadDump(long attemptId, String text) {
    outbox.add(AgentMessage.newBuilder().setAttemptId(attemptId).setThreadDump(text).build());
  }

  /** Counts lines that were dropped unread. */
  public void countDroppedLines(AssignedAttempt attempt, long lineCount) {
    getOrCreateOutput(attempt).logBudget.droppedLineCount += lineCount;
  }

  /** A command's output counts as progress, and is streamed if its options request that. */
  public void reportCommandOutput(AssignedAttempt attempt, Chunk.Builder chunk) {
    attempt.lastActiveAtMillis = clock.getAsLong();
    if (attempt.boundDefinition.definition().getOptions().getStreamOutput()) {
      sendChunk(attempt, chunk);
    }
  }

  /** Unlike a command's output, a script's does not count as progress. */
  public void streamScriptOutput(AssignedAttempt attempt, boolean stderr, ByteString data) {
    AttemptOutput output = getOrCreateOutput(attempt);
    long offset = stderr ? output.streamedStderrBytes : output.streamedStdoutBytes;
    if (stderr) {
      output.streamedStderrBytes += data.size();
    } else {
      output.streamedStdoutBytes += data.size();
    }
    sendChunk(attempt, Chunk.newBuilder().setStderr(stderr).setOffset(offset).setData(data));
  }

  private void sendChunk(AssignedAttempt attempt, Chunk.Builder chunk) {
    if (getOrCreateOutput(attempt).unackedOutput.addChunk(chunk.setAttemptId(attempt.id))) {
      flushPendingReports(attempt, getOrCreateOutput(attempt));
      outbox.add(attempt.newMessageBuilder().setChunk(chunk).build());
    }
  }

  /** Whether the attempt must wait for its client before it writes more. That is not a stall. */
  public boolean checkBackpressure(AssignedAttempt attempt) {
    boolean full = attempt.output != null && attempt.output.unackedOutput.isFull();
    attempt.lastActiveAtMillis = full ? clock.getAsLong() : attempt.lastActiveAtMillis;
    return full;
  }

  public List<Chunk> listUnackedChunks(AssignedAttempt attempt) {
    return attempt.output == null ? List.of() : attempt.output.unackedOutput.listChunks();
  }

  void onOutputAck(AssignedAttempt attempt, OutputAck ack) {
    getOrCreateOutput(attempt).unackedOutput.acknowledgeChunks(ack);
    if (ack.getResend()) {
      resendOutput(attempt);
    }
  }

  private void resendOutput(AssignedAttempt attempt) {
    listUnackedChunks(attempt)
        .forEach(chunk -> outbox.add(attempt.newMessageBuilder().setChunk(chunk).build()));
  }

  /** {@code onReply} runs once, unless the attempt ends first. */
  public void callHandler(
      AssignedAttempt attempt, String handler, ByteString arguments, Consumer<Reply> onReply) {
    AttemptOutput output = getOrCreateOutput(attempt);
    Call call =
        Call.newBuilder()
            .setAttemptId(attempt.id)
            .setNumber(++output.lastCallNumber)
            .setHandler(handler)
            .setArguments(arguments)
            .setContext(attempt.submitContext)
            .build();
    AttemptOutput.PendingCall pendingCall =
        new AttemptOutput.PendingCall(
            call, clock.getAsLong() + attempt.getWorkerConfig().getCallTimeoutMillis(), onReply);
    output.pendingCalls.put(call.getNumber(), pendingCall);
    flushPendingReports(attempt, output);
    sendCall(attempt, output, pendingCall);
  }

  private void sendCall(
      AssignedAttempt attempt, AttemptOutput output, AttemptOutput.PendingCall pendingCall) {
    long remainingMillis = Math.max(0, pendingCall.deadlineMillis() - clock.getAsLong());
    outbox.add(
        attempt
            .newMessageBuilder()
            .setCall(
                pendingCall.call().toBuilder()
                    .setTimeoutMillis(remainingMillis)
                    .setAnsweredBelow(output.pendingCalls.firstKey()))
            .build());
  }

  void onReply(AssignedAttempt attempt, Reply reply) {
    AttemptOutput.PendingCall pendingCall =
        getOrCreateOutput(attempt).pendingCalls.remove(reply.getNumber());
    if (pendingCall != null) {
      pendingCall.onReply().accept(reply);
    }
  }

  void reportStart(AssignedAttempt attempt) {
    if (attempt.startedAtMillis != 0 && !attempt.startReported) {
      attempt.startReported = true;
      outbox.addDeferred(attempt.newMessageBuilder().setStarted(attempt.pid).build());
    }
  }

  void reportOutcome(AssignedAttempt attempt, TaskOutcome reported) {
    TaskOutcome outcome =
        attempt.getWorkerConfig().streamsOutput ? addScriptOutput(attempt, reported) : reported;
    if (attempt.output != null) {
      flushPendingReports(attempt, attempt.output);
      reportDroppedLines(attempt, attempt.output.streamedLogBudget);
      attemptsWithUnsentProgress.remove(attempt);
    }
    EndedMessageBuilder builder =
        outbox.getOpenBuilder() instanceof EndedMessageBuilder last
                && last.accepts(attempt, outcome)
            ? last
            : new EndedMessageBuilder(
                attempt.slotIndex, attempt.firstInWorker, new OutcomeBatchBuilder(outcome));
    builder.columns().add(attempt.id, outcome);
    outbox.appendToBuilder(builder, OutcomeBatchBuilder.estimateBytes(outcome));
  }

  private TaskOutcome addScriptOutput(AssignedAttempt attempt, TaskOutcome outcome) {
    AttemptOutput output = getOrCreateOutput(attempt);
    CommandOutput.Builder scriptOutput =
        CommandOutput.newBuilder()
            .setStdoutBytes(output.streamedStdoutBytes)
            .setStderrBytes(output.streamedStderrBytes)
            .addAllUnackedChunks(listUnackedChunks(attempt));
    return outcome.toBuilder().setScriptOutput(scriptOutput).build();
  }

  /** Progress waits until a frame is about to leave, so each frame has only an attempt's latest. */
  void flushProgress() {
    for (AssignedAttempt attempt : attemptsWithUnsentProgress) {
      sendStartAndProgress(attempt, getOrCreateOutput(attempt));
    }
    attemptsWithUnsentProgress.clear();
  }

  /**
   * Fills a new stream's outbox with the reports that the previous stream may have lost. Returns
   * the ids of the attempts whose outcomes are among them.
   */
  List<Long> resetOutbox(List<AssignedAttempt> heldAttempts) {
    List<AgentMessage> unacknowledged = outbox.listUnacknowledged();
    outbox = new Outbox<>();
    unacknowledged.stream()
        .filter(message -> message.hasOutcomes() || message.hasLog() || message.hasProgress())
        .forEach(outbox::add);
    for (AssignedAttempt attempt : heldAttempts) {
      attempt.startReported = false;
      reportStart(attempt);
      resendOutput(attempt);
      AttemptOutput output = attempt.output;
      if (output != null) {
        output.pendingCalls.values().forEach(pendingCall -> sendCall(attempt, output, pendingCall));
      }
    }
    return unacknowledged.stream()
        .flatMap(message -> message.getOutcomes().getIdsList().stream())
        .toList();
  }

  private void flushPendingReports(AssignedAttempt attempt, AttemptOutput output) {
    sendStartAndProgress(attempt, output);
    reportDroppedLines(attempt, output.logBudget);
  }

  private void reportDroppedLines(AssignedAttempt attempt, LogBudget budget) {
    if (budget.droppedLineCount > 0) {
      LogLine.Builder marker = LogMarkers.createDroppedMarker(budget.droppedLineCount).toBuilder();
      outbox.add(attempt.newMessageBuilder().setLog(marker.setStreamed(budget.streamed)).build());
      budget.droppedLineCount = 0;
    }
  }

  private void sendStartAndProgress(AssignedAttempt attempt, AttemptOutput output) {
    reportStart(attempt);
    if (output.unsentProgress != null) {
      outbox.add(attempt.newMessageBuilder().setProgress(output.unsentProgress).build());
      output.unsentProgress = null;
    }
  }

  private static AttemptOutput getOrCreateOutput(AssignedAttempt attempt) {
    if (attempt.output == null) {
      attempt.output = new AttemptOutput();
    }
    return attempt.output;
  }
}
