package dev.pumphouse.agent.core.slots;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.AttemptReporter;
import dev.pumphouse.agent.core.BoundDefinition;
import dev.pumphouse.agent.core.WorkerConfig;
import dev.pumphouse.agent.core.ports.MonotonicClock;
import dev.pumphouse.agent.core.ports.WorkerExit;
import dev.pumphouse.agent.core.ports.WorkerOutput;
import dev.pumphouse.agent.core.ports.WorkerProcess;
import dev.pumphouse.agent.core.ports.WorkerTuning;
import dev.pumphouse.common.protocol.DefinitionTable;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.worker.pipe.Frame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The state of one worker, from its start to its exit, across its assignments to slots. */
final class Worker implements WorkerProcess.Listener {
  /** How long a retired worker may run its shutdown hooks. */
  private static final long EXIT_TIMEOUT_MILLIS = 3000;

  final WorkerConfig config;
  final WorkerProcess process;
  final WorkerTuning tuning;
  private final MonotonicClock clock;
  private final AttemptReporter reporter;
  final WorkerPool pool;
  private final DefinitionTable<Long, BoundDefinition> definitions = new DefinitionTable<>();

  /** Null while no slot has the worker. */
  @Nullable WorkerAssignment assignment;

  /** How many more attempts the worker may be sent. */
  long remainingTaskCount;

  /** Whether the worker has started its first task, and so has finished its init. */
  boolean initialised;

  /** Set from {@link #beginWarmUp} until the worker starts its first task. */
  @Nullable WarmUp warmUp;

  /** Whether the last attempt ran out of memory, or was cancelled during a hook. */
  boolean attemptAborted;

  long idleSinceMillis;
  private long retiredAtMillis;

  // Set when the process is spawned.
  long pid;
  String location = "";
  private @Nullable WorkerOutput output;
  private long spawnedAtMillis;

  Worker(SlotContext context, WorkerPool pool, WorkerConfig config) {
    this.clock = context.clock();
    this.reporter = context.core().getReporter();
    this.pool = pool;
    this.config = config;
    this.remainingTaskCount = config.getMaxTasksPerWorker();
    this.process = context.launcher().createWorker(config, this);
    this.tuning = process.getTuning();
  }

  boolean isSpawned() {
    return output != null;
  }

  /** Makes a worker that has had no task run its init now, and not with its first task. */
  void beginWarmUp() {
    warmUp = new WarmUp();
    sendFrame(new Frame(Frame.Type.WARM_UP, 0));
  }

  boolean isInPhase(WarmUp.Phase phase) {
    return warmUp != null && warmUp.phase == phase;
  }

  boolean hasFinishedInit() {
    return initialised || isInPhase(WarmUp.Phase.COMPLETE);
  }

  private void handleWarmUpFrame(WarmUp progress, Frame frame) {
    if (frame.type() == Frame.Type.HOOK_FAILED) {
      failWarmUp("its init failed: " + requireNonNull(frame.getFailure()).toSummary());
    } else if (frame.type() == Frame.Type.WARMED_UP) {
      progress.phase = WarmUp.Phase.COMPLETE;
      pool.onWorkerWarm(this);
    } else if (frame.type() == Frame.Type.CALL) {
      progress.deferredCalls.add(frame);
      if (progress.phase == WarmUp.Phase.INITIALISING) {
        progress.phase = WarmUp.Phase.AWAITING_TASK;
        pool.onWorkerWarm(this);
      }
    }
  }

  private void failWarmUp(String reason) {
    pool.warmTargets.recordFailure(config, reason);
    pool.retireWorker(this);
  }

  /** Appends the frames that run {@code attempt}, with {@code argument} in place of its own. */
  void encodeAttempt(AssignedAttempt attempt, byte[] argument, List<Frame> frames) {
    Definition definition = attempt.boundDefinition.definition();
    long definitionId = definition.getId();
    if (!attempt.boundDefinition.equals(definitions.get(definitionId))) {
      boolean clearTable =
          definitions.add(definitionId, attempt.boundDefinition, definition.getSerializedSize());
      long[] numbers = {definitionId, clearTable ? 1 : 0};
      frames.add(new Frame(Frame.Type.DEFINE, numbers, definition.getFunction().toByteArray()));
    }
    long[] numbers = {
      attempt.id, definitionId, attempt.taskNumber, attempt.attemptNumber, attempt.slotIndex
    };
    frames.add(
        attempt.submitContext.isEmpty()
            ? new Frame(Frame.Type.RUN, numbers, argument)
            : new Frame(Frame.Type.RUN, numbers, argument, attempt.submitContext.toByteArray()));
    remainingTaskCount--;
    tuning.recordTask(attempt.boundDefinition);
  }

  void sendFrame(Frame frame) {
    process.sendFrames(List.of(frame));
  }

  /** Evicts a blackboard value from the worker's cache. A prestarted worker has cached nothing. */
  void invalidateValue(String key) {
    if (warmUp != null && warmUp.readKeys.contains(key) && pool.isUnclaimed(this)) {
      pool.retireWorker(this); // An init that ran with the first task would read the new value.
    } else if (initialised || warmUp != null || assignment != null) {
      sendFrame(new Frame(Frame.Type.VALUE_CHANGED, 0, key.getBytes(UTF_8)));
    }
  }

  boolean exceedsAgeOrMemoryLimit(long now) {
    long maxAgeMillis = config.profile.getMaxAgeMillis();
    long maxResidentBytes = config.profile.getMaxResidentBytes();
    return (hasFinishedInit() && maxAgeMillis > 0 && now - spawnedAtMillis >= maxAgeMillis)
        || (initialised && maxResidentBytes > 0 && process.getResidentBytes() > maxResidentBytes);
  }

  boolean isRetired() {
    return retiredAtMillis != 0;
  }

  void retire() {
    retiredAtMillis = clock.getMillis();
    if (hasFinishedInit()) {
      process.closePipe();
    } else {
      process.kill(); // No user code has completed, so nothing needs an orderly shutdown.
    }
  }

  private @Nullable AssignedAttempt getCurrentAttempt() {
    return assignment == null ? null : assignment.getFirstAttempt();
  }

  /**
   * While a prefetched attempt may have started, only the preceding {@code RESULT} frame can tell
   * which attempt the output belongs to.
   */
  @Override
  public boolean pollOutput() {
    return output != null
        && (assignment == null || !assignment.hasPrefetchedAttempts())
        && output.pollOutput(getCurrentAttempt());
  }

  String describeHeapDump() {
    return output == null ? "" : output.describeHeapDump(config.profile.getDirectory());
  }

  String getOutputTail() {
    return output == null ? "" : output.getTail();
  }

  void tick(long now, long unpausedNow) {
    pollOutput();
    if (warmUp != null
        && !isRetired()
        && warmUp.checkTimeout(isSpawned(), unpausedNow, config.getStartTimeoutMillis())) {
      failWarmUp(ExitDiagnosis.describeStartTimeout(config.getStartTimeoutMillis()));
    }
    if (initialised && getCurrentAttempt() != null && tuning.beginSample()) {
      sendFrame(new Frame(Frame.Type.SAMPLE, 0));
    }
    if (isRetired() && now - retiredAtMillis > EXIT_TIMEOUT_MILLIS) {
      process.kill();
    }
    process.requestPoll();
  }

  @Override
  public void onSpawned(long pid, WorkerOutput output, String location) {
    this.pid = pid;
    this.output = output;
    this.location = location;
    spawnedAtMillis = clock.getMillis();
  }

  @Override
  public void onFrames(List<Frame> frames) {
    pollOutput();
    WorkerAssignment initialAssignment = assignment;
    frames.forEach(this::handleFrame);
    if (initialAssignment != null) {
      initialAssignment.onFramesHandled();
    }
  }

  private void handleFrame(Frame frame) {
    WorkerOutput streams = requireNonNull(output);
    switch (frame.type()) {
      case GET -> {
        if (warmUp != null) {
          warmUp.readKeys.add(frame.getText(0));
        }
        byte[] value = config.session.getValue(frame.getText(0)).toByteArray();
        sendFrame(new Frame(Frame.Type.VALUE, frame.getNumber(0), frame.getPart(0), value));
        return;
      }
      case OUTPUT -> {
        streams.receiveFrame(getCurrentAttempt(), frame);
        return;
      }
      case THREADS -> {
        // The attempt may have ended, and its slot released this worker, since the request.
        AssignedAttempt current = getCurrentAttempt();
        long attemptId = frame.getNumber(0);
        reporter.reportThreadDump(
            attemptId, current != null && current.id == attemptId ? frame.getText(0) : "");
        return;
      }
      case TEMP_FILES, SAMPLED -> {
        return;
      }
      case RESULT, READY, WARMED_UP, HOOK_FAILED, WITHDRAWN ->
          streams.finishOutput(getCurrentAttempt(), frame.getProcessOutputBytes());
      default -> {}
    }
    if (assignment != null) {
      assignment.handleFrame(frame);
    } else if (warmUp != null && !isRetired()) {
      handleWarmUpFrame(warmUp, frame);
    }
  }

  @Override
  public boolean wasAttemptAborted() {
    return attemptAborted || (getCurrentAttempt() != null && !isRetired());
  }

  @Override
  public void onExit(WorkerExit exit) {
    if (output != null) {
      output.finishAfterExit(getCurrentAttempt());
    }
    if (isInPhase(WarmUp.Phase.INITIALISING) && !isRetired()) {
      pool.warmTargets.recordFailure(
          config, ExitDiagnosis.describeFailedStart(exit, getOutputTail()));
    }
    WorkerAssignment lastAssignment = assignment;
    assignment = null;
    pool.removeWorker(this);
    if (lastAssignment != null) {
      lastAssignment.onWorkerExit(exit);
    }
    pool.distributeCapacity();
  }
}
