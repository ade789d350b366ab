package dev.pumphouse.agent.core.slots;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.UnsafeByteOperations;
import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.AttemptReporter;
import dev.pumphouse.agent.core.OutcomeFactory;
import dev.pumphouse.agent.core.ports.WorkerExit;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.task.LogLevel;
import dev.pumphouse.worker.attempt.Attempt.ResultKind;
import dev.pumphouse.worker.attempt.FailureInfo;
import dev.pumphouse.worker.pipe.Frame;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One slot's use of one worker: the attempts that were sent to the worker, of which only the first
 * can have started. A worker writes each result before it starts the next attempt, so however the
 * worker ends, the prefetched attempts return to the slot unstarted.
 *
 * <p>Before a kill, the prefetched attempts are revoked, and the worker's reply shows whether the
 * attempt to kill is still the first. Otherwise, if that attempt had just ended, the kill would hit
 * its successor.
 */
final class WorkerAssignment {
  private static final ResultKind[] RESULT_KINDS = ResultKind.values();
  private static final LogLevel[] LOG_LEVELS = LogLevel.values();

  /** A JVM that has not replied to {@code REVOKE} within this time runs no Java code at all. */
  private static final long REVOCATION_TIMEOUT_MILLIS = 1000;

  private final SlotContext context;
  private final AttemptReporter reporter;
  private final Slot slot;
  final Worker worker;
  private final ArrayDeque<AssignedAttempt> attempts = new ArrayDeque<>();
  private final List<Frame> unsentFrames = new ArrayList<>();

  /** Whether the first attempt's own code has started, and not just an init or a reset. */
  private boolean firstAttemptStarted;

  private boolean used;
  private long awaitingReadySinceMillis;
  private int pendingRevocationCount;
  private long revocationSentAtMillis;
  private String timeoutStackTrace = "";
  private boolean killed;
  private boolean startTimedOut;

  /** The outcome of a script with streamed output, from its result until its worker's exit. */
  private TaskOutcome.@Nullable Builder deferredOutcome;

  WorkerAssignment(SlotContext context, Slot slot, Worker worker) {
    this.context = context;
    this.reporter = context.core().getReporter();
    this.slot = slot;
    this.worker = worker;
    worker.assignment = this;
  }

  boolean canAccept(AssignedAttempt attempt) {
    WorkerProfile profile = worker.config.profile;
    // The pool checks these limits when a worker is released, so that must follow every attempt.
    boolean hasLimits = profile.getMaxResidentBytes() > 0 || profile.getMaxAgeMillis() > 0;
    return isSettled()
        && worker.remainingTaskCount > 0
        && attempt.getWorkerConfig().equals(worker.config)
        && attempt.getKind() != Kind.KIND_COMMAND
        && !(hasLimits && used)
        && worker.tuning.isTunedFor(attempt.boundDefinition);
  }

  /** Whether it is known which attempts the worker has: no revocation or kill is in progress. */
  boolean isSettled() {
    return pendingRevocationCount == 0 && !killed;
  }

  boolean isEmpty() {
    return attempts.isEmpty();
  }

  boolean hasPrefetchedAttempts() {
    return attempts.size() > 1;
  }

  @Nullable AssignedAttempt getFirstAttempt() {
    return attempts.peek();
  }

  void addAttempt(AssignedAttempt attempt, byte[] argument) {
    used = true;
    attempts.add(attempt);
    worker.encodeAttempt(attempt, argument, unsentFrames);
    if (attempts.size() == 1) {
      onFirstAttemptChanged();
    }
  }

  /** Sends the attempts that were added. */
  void flushFrames() {
    if (!unsentFrames.isEmpty()) {
      worker.process.sendFrames(unsentFrames);
      unsentFrames.clear();
      if (worker.warmUp != null) {
        worker.warmUp.deferredCalls.forEach(call -> handleCall(call, attempts.peek()));
        worker.warmUp.deferredCalls.clear();
      }
      if (worker.remainingTaskCount == 0) {
        worker.pool.requestPrestartedWorker(attempts.getLast().boundDefinition);
      }
    }
  }

  /** If no hook precedes the attempt, the worker starts it without sending {@code READY}. */
  private void onFirstAttemptChanged() {
    firstAttemptStarted = false;
    awaitingReadySinceMillis = 0;
    if (!attempts.isEmpty() && worker.initialised && !worker.config.profile.hasReset()) {
      onFirstAttemptStarted();
    }
  }

  private void onFirstAttemptStarted() {
    firstAttemptStarted = true;
    AssignedAttempt attempt = attempts.element();
    attempt.firstInWorker = !worker.initialised;
    worker.initialised = true;
    worker.warmUp = null;
    attempt.preparing = false;
    reporter.recordStart(attempt, worker.pid);
  }

  void stopAttempt(AssignedAttempt attempt) {
    boolean isFirst = attempt.equals(attempts.peek());
    if (isFirst && !worker.initialised && worker.config.debug.suspends()) {
      killWorker(); // A JVM that waits for a debugger reads no frame.
      return;
    }
    if (!attempt.isKillRequired()) {
      worker.sendFrame(new Frame(Frame.Type.CANCEL, attempt.id));
    }
    boolean needsStackTrace =
        isFirst
            && firstAttemptStarted
            && requireNonNull(attempt.getStopReason()).getState() == State.STATE_TIMED_OUT;
    boolean needsRevocation = hasPrefetchedAttempts() && (attempt.isKillRequired() || !isFirst);
    if (needsStackTrace || (needsRevocation && pendingRevocationCount == 0)) {
      requestRevocation(needsStackTrace);
    }
    killWorkerIfRequired();
  }

  void requestRevocation(boolean withStackTrace) {
    if (!killed) {
      if (pendingRevocationCount++ == 0) {
        revocationSentAtMillis = context.clock().getMillis();
      }
      worker.sendFrame(new Frame(Frame.Type.REVOKE, withStackTrace ? 1 : 0));
    }
  }

  private void killWorkerIfRequired() {
    if (!attempts.isEmpty()
        && attempts.element().isKillRequired()
        && (pendingRevocationCount == 0
            || context.clock().getMillis() - revocationSentAtMillis > REVOCATION_TIMEOUT_MILLIS)) {
      killWorker();
    }
  }

  private void killWorker() {
    killed = true;
    worker.process.kill();
  }

  void tick(long now) {
    killWorkerIfRequired();
    if (attempts.isEmpty() || firstAttemptStarted) {
      return;
    }
    attempts.element().preparing = !worker.isSpawned();
    if (awaitingReadySinceMillis == 0 || !worker.isSpawned()) {
      awaitingReadySinceMillis = now;
    }
    if (now - awaitingReadySinceMillis > worker.config.getStartTimeoutMillis() && !killed) {
      startTimedOut = true;
      killWorker();
    }
  }

  void handleFrame(Frame frame) {
    AssignedAttempt first = attempts.peek();
    switch (frame.type()) {
      case RESULT -> handleResult(frame);
      case READY -> onFirstAttemptStarted();
      case WARMED_UP -> {} // The init waited for this attempt, and READY follows.
      case WITHDRAWN -> {
        reporter.clearStart(requireNonNull(first));
        worker.attemptAborted = true;
        retireWorker();
      }
      case HOOK_FAILED -> handleHookFailure(requireNonNull(frame.getFailure()));
      case REVOKED -> handleRevoked((int) frame.getNumber(0), frame.getText(0));
      case LOG -> {
        if (first != null) {
          reporter.reportLogEvent(
              first,
              LOG_LEVELS[(int) frame.getNumber(0)].name(),
              frame.getText(0),
              UnsafeByteOperations.unsafeWrap(frame.getOptionalPart(1)));
        }
      }
      case PROGRESS -> {
        if (first != null && first.id == frame.getNumber(0)) {
          reporter.reportProgress(first, (int) frame.getNumber(1), frame.getText(0));
        }
      }
      case CALL -> handleCall(frame, first);
      default -> throw new IllegalStateException("unexpected frame from a worker: " + frame.type());
    }
  }

  /** Runs after each batch of frames. */
  void onFramesHandled() {
    killWorkerIfRequired();
    slot.advance();
  }

  private void handleCall(Frame frame, @Nullable AssignedAttempt first) {
    long callId = frame.getNumber(0);
    Frame emptyReply = new Frame(Frame.Type.REPLY, callId);
    boolean fromWarmUp = worker.warmUp != null; // Such an init knows no attempt id.
    if (first == null || (first.id != frame.getNumber(1) && !fromWarmUp)) {
      worker.sendFrame(emptyReply.withFailure(FailureInfo.of("the calling task has ended")));
      return;
    }
    reporter.callHandler(
        first,
        frame.getText(0),
        UnsafeByteOperations.unsafeWrap(frame.getPart(1)),
        reply ->
            worker.sendFrame(
                reply.hasFailure()
                    ? emptyReply.withFailure(OutcomeFactory.toFailureInfo(reply.getFailure()))
                    : new Frame(Frame.Type.REPLY, callId, reply.getValue().toByteArray())));
  }

  private void handleResult(Frame frame) {
    ResultKind kind = RESULT_KINDS[(int) frame.getNumber(1)];
    boolean wasLastTask = frame.isLastResult();
    boolean usedScratchDirectory = frame.getFlag(3);
    worker.attemptAborted = kind == ResultKind.OUT_OF_MEMORY;
    TaskOutcome.Builder outcome =
        OutcomeFactory.fromResult(attempts.element(), kind, frame.getPart(0), frame.getFailure());
    if (worker.config.streamsOutput) {
      deferredOutcome = outcome; // The script's shutdown hooks and threads may still write.
      worker.retire();
      return;
    }
    AssignedAttempt attempt = attempts.remove();
    if (usedScratchDirectory) {
      worker.process.deleteScratchDirectory(attempt.id);
    }
    endAttempt(attempt, outcome);
    if (wasLastTask) {
      retireWorker();
    } else {
      onFirstAttemptChanged();
    }
  }

  private void handleRevoked(int revokedCount, String stackTrace) {
    pendingRevocationCount--;
    timeoutStackTrace = stackTrace.isEmpty() ? timeoutStackTrace : stackTrace;
    worker.remainingTaskCount += revokedCount;
    requeueLastAttempts(revokedCount);
    if (worker.isInPhase(WarmUp.Phase.AWAITING_TASK)) {
      retireWorker(); // Its init waits for the reply to a call of an attempt that it no longer has.
    }
  }

  private void handleHookFailure(FailureInfo failure) {
    if (worker.initialised) {
      context.warningLog().accept("Replacing a worker whose reset failed: " + failure.toSummary());
    } else {
      handleStartFailure(OutcomeFactory.fromInitFailure(failure), /* isTransient= */ false);
    }
    retireWorker();
  }

  /** A first attempt that is retried, or that has a stop reason, is left for the slot's queue. */
  private void handleStartFailure(TaskOutcome.Builder outcome, boolean isTransient) {
    worker.pool.cancelPrestarts(worker.config);
    boolean mayRetry = isTransient || worker.config.retriesFailedInit();
    if (attempts.element().getStopReason() == null && !(mayRetry && slot.scheduleStartRetry())) {
      endAttempt(attempts.remove(), outcome.setStartFailure(StartFailure.START_FAILURE_HOST));
    }
  }

  void onWorkerExit(WorkerExit exit) {
    if (!attempts.isEmpty()) {
      if (firstAttemptStarted) {
        AssignedAttempt attempt = attempts.remove();
        endAttempt(attempt, createOutcomeOfExit(attempt, exit.exitCode()));
      } else if (!worker.initialised && !exit.stale()) {
        // A warm worker may have died while it was idle, or the attempt's frames may end every one.
        handleStartFailure(
            OutcomeFactory.fromFailure(Cause.CAUSE_WORKER_START, describeStartFailure(exit)),
            /* isTransient= */ worker.hasFinishedInit()
                || (!killed && ExitDiagnosis.wasSignalled(exit.exitCode())));
      }
    }
    detachFromSlot();
    slot.advance();
  }

  private TaskOutcome.Builder createOutcomeOfExit(AssignedAttempt attempt, int exitCode) {
    if (deferredOutcome != null) {
      return deferredOutcome;
    }
    if (attempt.isKillRequired()) {
      TaskOutcome.Builder outcome = OutcomeFactory.fromStopReason(attempt);
      if (outcome.getState() == State.STATE_TIMED_OUT && !timeoutStackTrace.isEmpty()) {
        outcome.getFailureBuilder().setStack("stuck in:\n" + timeoutStackTrace);
      }
      return outcome;
    }
    String tail = worker.getOutputTail();
    if (worker.config.streamsOutput && !ExitDiagnosis.hasCrashReport(tail)) {
      tail = ""; // Streamed output is mostly the script's own, and the client already has it.
    }
    return OutcomeFactory.fromFailure(
        Cause.CAUSE_CRASH, new FailureInfo("", ExitDiagnosis.describeExit(exitCode, tail), tail));
  }

  private FailureInfo describeStartFailure(WorkerExit exit) {
    if (startTimedOut && exit.spawnError() == null) {
      return FailureInfo.of(
          ExitDiagnosis.describeStartTimeout(worker.config.getStartTimeoutMillis()));
    }
    String tail = worker.getOutputTail();
    return new FailureInfo("", ExitDiagnosis.describeFailedStart(exit, tail), tail);
  }

  private void endAttempt(AssignedAttempt attempt, TaskOutcome.Builder outcome) {
    worker.tuning.describeIn(outcome);
    if (outcome.hasFailure() && ExitDiagnosis.mentionsOutOfMemory(outcome.getFailure())) {
      outcome
          .getFailureBuilder()
          .setMessage(outcome.getFailure().getMessage() + worker.describeHeapDump());
    }
    slot.endAttempt(attempt, outcome.setPid((int) worker.pid).setLocation(worker.location));
  }

  private void retireWorker() {
    worker.pool.retireWorker(worker);
    detachFromSlot();
  }

  private void detachFromSlot() {
    requeueLastAttempts(attempts.size());
    slot.clearAssignment();
  }

  private void requeueLastAttempts(int count) {
    for (int i = 0; i < count; i++) {
      slot.requeueAttempt(attempts.removeLast());
    }
  }
}
