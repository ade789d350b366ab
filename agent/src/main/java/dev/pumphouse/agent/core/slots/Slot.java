package dev.pumphouse.agent.core.slots;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.CompiledScript;
import dev.pumphouse.agent.core.OutcomeFactory;
import dev.pumphouse.agent.core.ports.CommandProcess;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.worker.pipe.Frame;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs one slot's attempts in order: pipelined in a worker or, as commands, one at a time. */
final class Slot {
  private static final int MAX_START_FAILURES = 5;
  private static final long INITIAL_BACKOFF_MILLIS = 200;

  private record RunningCommand(AssignedAttempt attempt, CommandProcess process) {}

  /** Which unstarted attempts are being returned to the coordinator. */
  private enum Revocation {
    NONE,
    PREFETCHED,
    ALL
  }

  private final SlotContext context;
  private final WorkerPool pool;
  private final int index;

  /** One instance, since the pool keeps its waiters in a set. */
  private final Runnable onPoolCapacity = this::advance;

  /** The attempts that no process has. */
  private final ArrayDeque<AssignedAttempt> queue = new ArrayDeque<>();

  private @Nullable WorkerAssignment assignment;
  private @Nullable RunningCommand command;
  private Revocation revocation = Revocation.NONE;
  private boolean hasRequeuedStoppedAttempt;
  private boolean advancing;
  private int startFailureCount;
  private long backoffEndsAtMillis;

  /** When the first attempt began to occupy the slot. */
  private long occupiedSinceNanos;

  Slot(SlotContext context, WorkerPool pool, int index) {
    this.context = context;
    this.pool = pool;
    this.index = index;
  }

  void enqueueAttempts(List<AssignedAttempt> attempts) {
    if (queue.isEmpty() && assignment == null && command == null) {
      occupiedSinceNanos = context.clock().getNanos();
    }
    queue.addAll(attempts);
    if (attempts.get(0).getKind() == Kind.KIND_SCRIPT) {
      attempts.forEach(this::compileScript);
    }
    advance();
  }

  private void compileScript(AssignedAttempt attempt) {
    attempt.preparing = true;
    context
        .compiler()
        .enqueueScript(
            attempt.getWorkerConfig().profile,
            attempt.argument.toStringUtf8(),
            result -> onScriptCompiled(attempt, result));
  }

  private void onScriptCompiled(AssignedAttempt attempt, CompiledScript result) {
    if (attempt.hasEnded()) {
      return;
    }
    attempt.preparing = false;
    attempt.compiledScript = result;
    if (attempt.equals(queue.peek())) {
      if (assignment == null || assignment.isEmpty()) {
        // Many scripts shared the compile time, so it is no part of this attempt's duration.
        occupiedSinceNanos = context.clock().getNanos();
      }
      advance();
    }
  }

  void stopAttempt(AssignedAttempt attempt) {
    if (command != null && attempt.equals(command.attempt())) {
      command.process().stop();
    } else if (!queue.contains(attempt)) {
      requireNonNull(assignment).stopAttempt(attempt);
    } else if (mustEndUnstarted(attempt)) {
      queue.remove(attempt);
      endAttempt(attempt, OutcomeFactory.fromStopReason(attempt));
    }
    advance();
  }

  boolean requestThreadDump(AssignedAttempt attempt) {
    if (assignment == null || !attempt.equals(assignment.getFirstAttempt())) {
      return false;
    }
    assignment.worker.sendFrame(new Frame(Frame.Type.DUMP_THREADS, attempt.id));
    return true;
  }

  void revokeAttempts(boolean keepFirst) {
    revocation = keepFirst ? Revocation.PREFETCHED : Revocation.ALL;
    if (assignment != null && (assignment.hasPrefetchedAttempts() || !keepFirst)) {
      assignment.requestRevocation(/* withStackTrace= */ false);
    }
    advance();
  }

  /** {@code unpausedNow} does not advance while the agent is paused, and times a worker's start. */
  void tick(long now, long unpausedNow) {
    if (assignment != null) {
      assignment.tick(unpausedNow);
    }
    if (backoffEndsAtMillis != 0 && now >= backoffEndsAtMillis) {
      backoffEndsAtMillis = 0;
      advance();
    }
  }

  /** Takes every step that has become possible. Each event that changes the slot ends with this. */
  void advance() {
    if (advancing) {
      return; // A re-entrant call, from the pool or from a command that failed to start.
    }
    advancing = true;
    try {
      endStoppedAttempts();
      if (revocation != Revocation.NONE && (assignment == null || assignment.isSettled())) {
        finishRevocation();
      }
      boolean canDispatch = revocation == Revocation.NONE && backoffEndsAtMillis == 0;
      while (canDispatch && command == null && !queue.isEmpty()) {
        canDispatch = tryDispatchAttempt(queue.element());
      }
      if (assignment != null) {
        assignment.flushFrames();
        tryReleaseWorker();
      }
    } finally {
      advancing = false;
    }
  }

  /** Ends the attempts that were stopped while a worker had them, and were requeued unstarted. */
  private void endStoppedAttempts() {
    if (hasRequeuedStoppedAttempt) {
      hasRequeuedStoppedAttempt = false;
      List<AssignedAttempt> stopped = queue.stream().filter(this::mustEndUnstarted).toList();
      queue.removeIf(this::mustEndUnstarted);
      stopped.forEach(attempt -> endAttempt(attempt, OutcomeFactory.fromStopReason(attempt)));
    }
  }

  /** An unstarted attempt that is being returned to the coordinator is not lost with its agent. */
  private boolean mustEndUnstarted(AssignedAttempt attempt) {
    TaskOutcome stopReason = attempt.getStopReason();
    return stopReason != null
        && !(revocation == Revocation.ALL && stopReason.getState() == State.STATE_LOST);
  }

  private void finishRevocation() {
    AssignedAttempt started =
        command != null
            ? command.attempt()
            : assignment != null ? assignment.getFirstAttempt() : null;
    AssignedAttempt kept = started != null || revocation == Revocation.ALL ? started : queue.peek();
    queue.removeIf(attempt -> !attempt.equals(kept));
    revocation = Revocation.NONE;
    context.core().onAttemptsRevoked(index, kept);
  }

  /** Returns whether {@code attempt}, which is the head of the queue, has left the queue. */
  private boolean tryDispatchAttempt(AssignedAttempt attempt) {
    CompiledScript script = attempt.compiledScript;
    if (script == null && attempt.getKind() == Kind.KIND_SCRIPT) {
      return false;
    }
    String compileError = script == null ? null : script.errorMessage();
    if (assignment != null
        && (compileError != null || !assignment.canAccept(attempt))
        && !tryReleaseWorker()) {
      return false;
    }
    if (script != null && compileError != null) {
      endAttempt(
          queue.remove(),
          OutcomeFactory.fromFailure(Cause.CAUSE_INVALID, compileError)
              .setStartFailure(script.startFailure()));
    } else if (attempt.getKind() == Kind.KIND_COMMAND) {
      startCommand(queue.remove());
    } else {
      if (assignment == null) {
        Worker worker = pool.acquireWorker(attempt.boundDefinition, onPoolCapacity);
        if (worker == null) {
          return false;
        }
        assignment = new WorkerAssignment(context, this, worker);
      }
      assignment.addAttempt(
          queue.remove(), script != null ? script.classFiles() : attempt.argument.toByteArray());
    }
    return true;
  }

  private boolean tryReleaseWorker() {
    WorkerAssignment finished = assignment;
    if (finished == null || !finished.isEmpty() || !finished.isSettled()) {
      return false;
    }
    assignment = null;
    pool.releaseWorker(finished.worker);
    return true;
  }

  private void startCommand(AssignedAttempt attempt) {
    CommandProcess process =
        context.launcher().createCommand(attempt, outcome -> onCommandEnded(attempt, outcome));
    command = new RunningCommand(attempt, process);
    process.start();
  }

  private void onCommandEnded(AssignedAttempt attempt, TaskOutcome.Builder outcome) {
    command = null;
    endAttempt(attempt, outcome);
    advance();
  }

  /** Puts an attempt that its worker never started back at the head of the queue. */
  void requeueAttempt(AssignedAttempt attempt) {
    queue.addFirst(attempt);
    hasRequeuedStoppedAttempt |= attempt.getStopReason() != null;
  }

  void clearAssignment() {
    assignment = null;
  }

  /** Backs off before the next worker start. Returns false if no retry is left. */
  boolean scheduleStartRetry() {
    if (++startFailureCount >= MAX_START_FAILURES) {
      return false;
    }
    backoffEndsAtMillis =
        context.clock().getMillis() + (INITIAL_BACKOFF_MILLIS << (startFailureCount - 1));
    return true;
  }

  void endAttempt(AssignedAttempt attempt, TaskOutcome.Builder outcome) {
    if (outcome.getPid() != 0) {
      long nowNanos = context.clock().getNanos();
      outcome.setMicros(Math.max(1, (nowNanos - occupiedSinceNanos) / 1000));
      occupiedSinceNanos = nowNanos;
    }
    startFailureCount = 0;
    context.core().onAttemptEnded(attempt, outcome.build());
  }
}
