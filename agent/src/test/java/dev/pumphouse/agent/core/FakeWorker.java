package dev.pumphouse.agent.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.agent.core.ports.WorkerExit;
import dev.pumphouse.agent.core.ports.WorkerOutput;
import dev.pumphouse.agent.core.ports.WorkerProcess;
import dev.pumphouse.agent.core.ports.WorkerTuning;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.worker.attempt.Attempt.ResultKind;
import dev.pumphouse.worker.attempt.FailureInfo;
import dev.pumphouse.worker.pipe.Frame;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A worker process that records what the agent does to it, and sends what the test tells it to. */
final class FakeWorker implements WorkerProcess, WorkerTuning, WorkerOutput {
  String outputTail = "";
  long residentBytes;
  boolean tuned = true;
  boolean sampleDue;

  /** Whether the process has ended, which the agent can see before the end of the pipe. */
  boolean ended;

  private final long pid;
  private final Listener listener;
  private final Consumer<String> effectLog;
  private boolean spawned;
  private boolean killed;

  FakeWorker(long pid, Listener listener, Consumer<String> effectLog) {
    this.pid = pid;
    this.listener = listener;
    this.effectLog = effectLog;
  }

  void ensureSpawned() {
    if (!spawned) {
      spawned = true;
      listener.onSpawned(pid, this, "");
    }
  }

  void sendReady() {
    sendToAgent(new Frame(Frame.Type.READY, 0));
  }

  void sendWarmedUp() {
    sendToAgent(new Frame(Frame.Type.WARMED_UP, 0));
  }

  void sendWithdrawn() {
    sendToAgent(new Frame(Frame.Type.WITHDRAWN, 0));
  }

  void sendHookFailure(String message) {
    sendToAgent(new Frame(Frame.Type.HOOK_FAILED, 0).withFailure(FailureInfo.of(message)));
  }

  void sendRevoked(int revokedCount) {
    sendRevoked(revokedCount, "");
  }

  void sendRevoked(int revokedCount, String stackTrace) {
    sendToAgent(new Frame(Frame.Type.REVOKED, revokedCount, stackTrace.getBytes(UTF_8)));
  }

  void sendResult(long attemptId) {
    sendResult(attemptId, ResultKind.COMPLETED, /* lastTask= */ false);
  }

  @SuppressWarnings("EnumOrdinal") // The frame format uses it.
  void sendResult(long attemptId, ResultKind kind, boolean lastTask) {
    long[] numbers = {attemptId, kind.ordinal(), lastTask ? 1 : 0, 0, 0, 0};
    sendToAgent(new Frame(Frame.Type.RESULT, numbers, new byte[0]));
  }

  void sendToAgent(Frame frame) {
    ensureSpawned();
    listener.onFrames(List.of(frame));
  }

  void exit(int exitCode) {
    ensureSpawned();
    exit(new WorkerExit(exitCode, null, /* stale= */ false));
  }

  void exit(WorkerExit exit) {
    listener.onExit(exit);
  }

  @Override
  public void start(List<Frame> preloadFrames) {
    effectLog.accept(preloadFrames.isEmpty() ? "start" : "start with preload");
  }

  @Override
  public void sendFrames(List<Frame> frames) {
    for (Frame frame : frames) {
      switch (frame.type()) {
        case DEFINE -> {}
        case WARM_UP -> effectLog.accept("WARM_UP");
        case REVOKE -> effectLog.accept(frame.getFlag(0) ? "REVOKE with stack trace" : "REVOKE");
        default -> effectLog.accept(frame.type() + " " + frame.getNumber(0));
      }
    }
  }

  @Override
  public void closePipe() {
    effectLog.accept("close pipe");
  }

  @Override
  public void kill() {
    if (!killed) {
      killed = true;
      effectLog.accept("kill");
    }
  }

  @Override
  public void requestPoll() {
    if (ended) {
      effectLog.accept("sweep");
    }
  }

  @Override
  public long getResidentBytes() {
    return residentBytes;
  }

  @Override
  public void deleteScratchDirectory(long attemptId) {
    effectLog.accept("delete scratch directory " + attemptId);
  }

  @Override
  public boolean pollOutput(@Nullable AssignedAttempt attempt) {
    return false;
  }

  @Override
  public void receiveFrame(@Nullable AssignedAttempt attempt, Frame frame) {}

  @Override
  public void finishOutput(@Nullable AssignedAttempt attempt, long endOffset) {}

  @Override
  public void finishAfterExit(@Nullable AssignedAttempt attempt) {}

  @Override
  public String getTail() {
    return outputTail;
  }

  @Override
  public WorkerTuning getTuning() {
    return this;
  }

  @Override
  public void setExpectedDefinition(BoundDefinition definition) {}

  @Override
  public void recordTask(BoundDefinition definition) {}

  @Override
  public boolean isTunedFor(BoundDefinition definition) {
    return tuned;
  }

  @Override
  public void recordReplacement() {
    effectLog.accept("record replacement");
  }

  @Override
  public boolean beginSample() {
    return sampleDue;
  }

  @Override
  public void describeIn(TaskOutcome.Builder outcome) {}
}
