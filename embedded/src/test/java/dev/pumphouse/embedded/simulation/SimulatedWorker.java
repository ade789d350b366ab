package dev.pumphouse.embedded.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.BoundDefinition;
import dev.pumphouse.agent.core.WorkerConfig;
import dev.pumphouse.agent.core.ports.WorkerExit;
import dev.pumphouse.agent.core.ports.WorkerOutput;
import dev.pumphouse.agent.core.ports.WorkerProcess;
import dev.pumphouse.agent.core.ports.WorkerTuning;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.embedded.simulation.Simulation.CoverageEvent;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.task.LogLevel;
import dev.pumphouse.worker.attempt.Attempt.ResultKind;
import dev.pumphouse.worker.attempt.FailureInfo;
import dev.pumphouse.worker.pipe.Frame;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * A worker process that speaks the pipe protocol. Frames in either direction, and kills, take
 * effect after a random delay, during which tasks go on, so they race with the end of each task.
 */
@SuppressWarnings("EnumOrdinal") // The frame format uses ordinals.
final class SimulatedWorker implements WorkerProcess, WorkerTuning, WorkerOutput {
  private static final int ROUNDS_PER_STEP = 4;
  private static final int CRASH_EXIT_CODE = 1;
  private static final int SIGKILL_EXIT_CODE = 137;

  private enum Phase {
    SPAWNING,
    RUNNING,
    EXITED,
    EXIT_REPORTED
  }

  private final Simulation simulation;
  private final SimulatedAgent agent;
  private final WorkerConfig config;
  private final Listener listener;
  private final ArrayDeque<Frame> framesFromAgent = new ArrayDeque<>();
  private final List<Frame> framesToAgent = new ArrayList<>();
  private final ArrayDeque<SimulatedAttempt> queue = new ArrayDeque<>();

  private Phase phase = Phase.SPAWNING;
  private int exitCode;
  private boolean pipeClosed;
  private boolean killed;
  private boolean acceptsTasks = true;
  private long taskCount;

  /** After so many tasks the worker asks to be replaced, as if its JIT policy had changed. */
  private final long tunedTaskCount;

  private long receivedTaskCount;

  private SimulatedAttempt current;
  private long endsAtMillis;
  private int remainingCallCount;
  private String pendingCallArgument;

  SimulatedWorker(
      Simulation simulation, SimulatedAgent agent, WorkerConfig config, Listener listener) {
    this.simulation = simulation;
    this.agent = agent;
    this.config = config;
    this.listener = listener;
    tunedTaskCount = simulation.random.nextInt(200);
  }

  void step() {
    if (phase == Phase.RUNNING && simulation.shouldInjectFault(0.03)) {
      simulation.recordCoverage(CoverageEvent.WORKER_CRASHED);
      exitProcess(CRASH_EXIT_CODE);
    }
    for (int round = 0; round < ROUNDS_PER_STEP; round++) {
      if (hasInput() && simulation.drawOneIn(2)) {
        receiveInput();
      }
      if (phase == Phase.RUNNING) {
        advanceTasks();
      }
      if (hasOutput() && simulation.drawOneIn(2)) {
        deliverOutput();
      }
    }
  }

  /** Returns whether anything was in flight. */
  boolean flushPipe() {
    boolean inFlight = hasInput() || hasOutput();
    if (hasInput()) {
      receiveInput();
    }
    if (hasOutput()) {
      deliverOutput();
    }
    return inFlight;
  }

  boolean isExitReported() {
    return phase == Phase.EXIT_REPORTED;
  }

  private boolean hasInput() {
    return phase == Phase.SPAWNING
        || (phase == Phase.RUNNING && (killed || pipeClosed || !framesFromAgent.isEmpty()));
  }

  private boolean hasOutput() {
    return phase == Phase.EXITED || !framesToAgent.isEmpty();
  }

  private void receiveInput() {
    if (phase == Phase.SPAWNING && agent.isDiskFull()) {
      simulation.recordCoverage(CoverageEvent.HOST_FAILED_A_START);
      phase = Phase.EXIT_REPORTED;
      listener.onExit(new WorkerExit(0, SimulatedHost.DISK_FULL_MESSAGE, /* stale= */ false));
    } else if (phase == Phase.SPAWNING) {
      phase = Phase.RUNNING;
      listener.onSpawned(/* pid= */ 1, this, "");
    } else if (killed || pipeClosed) {
      exitProcess(killed ? SIGKILL_EXIT_CODE : 0);
    } else {
      while (!framesFromAgent.isEmpty()) {
        handleFrame(framesFromAgent.remove());
      }
    }
  }

  private void deliverOutput() {
    if (framesToAgent.isEmpty()) {
      phase = Phase.EXIT_REPORTED;
      listener.onExit(new WorkerExit(exitCode, null, /* stale= */ false));
    } else {
      List<Frame> frames = List.copyOf(framesToAgent);
      framesToAgent.clear();
      listener.onFrames(frames);
    }
  }

  private void exitProcess(int code) {
    phase = Phase.EXITED;
    exitCode = code;
    if (current != null) {
      simulation.invariants.onAttemptStopped(current, /* success= */ false);
    }
  }

  private void handleFrame(Frame frame) {
    switch (frame.type()) {
      case DEFINE -> {}
      case WARM_UP -> {
        simulation.recordCoverage(CoverageEvent.WARMED_UP);
        framesToAgent.add(new Frame(Frame.Type.WARMED_UP, 0));
      }
      case RUN -> enqueueAttempt(frame);
      case CANCEL -> cancelAttempt(frame.getNumber(0));
      case REVOKE -> {
        if (!queue.isEmpty()) {
          simulation.recordCoverage(CoverageEvent.PREFETCH_REQUEUED);
        }
        framesToAgent.add(new Frame(Frame.Type.REVOKED, queue.size(), new byte[0]));
        queue.clear();
      }
      case REPLY -> handleReply(frame);
      default -> throw new AssertionError("unexpected frame from the agent: " + frame.type());
    }
  }

  private void enqueueAttempt(Frame frame) {
    if (current != null || !queue.isEmpty()) {
      simulation.recordCoverage(CoverageEvent.PREFETCH);
    }
    queue.add(
        new SimulatedAttempt(
            frame.getNumber(0),
            Protocol.formatTaskId(config.session.id, frame.getNumber(2)),
            (int) frame.getNumber(3),
            simulation.invariants.findJob(ByteString.copyFrom(frame.getPart(0)))));
  }

  private void cancelAttempt(long attemptId) {
    queue.forEach(attempt -> attempt.cancelRequested |= attempt.id == attemptId);
    // Half of the tasks never check whether they are cancelled.
    if (current != null && current.id == attemptId && simulation.drawOneIn(2)) {
      current.cancelRequested = true;
    }
  }

  private void handleReply(Frame frame) {
    FailureInfo failure = frame.getFailure();
    if (failure == null) {
      assertThat(frame.getText(0)).isEqualTo(pendingCallArgument);
    } else if (failure.message().startsWith("outcome unknown")) {
      simulation.recordCoverage(CoverageEvent.CALL_IN_DOUBT);
    }
    pendingCallArgument = null;
  }

  private void advanceTasks() {
    if (current == null && acceptsTasks && !queue.isEmpty()) {
      startAttempt(queue.remove());
    }
    if (current == null || pendingCallArgument != null) {
      return;
    }
    if (current.cancelRequested) {
      endAttempt(ResultKind.CANCELLED);
    } else if (remainingCallCount > 0) {
      pendingCallArgument = current.id + "/" + remainingCallCount;
      framesToAgent.add(
          new Frame(
              Frame.Type.CALL,
              new long[] {remainingCallCount--, current.id, 0},
              "echo".getBytes(UTF_8),
              pendingCallArgument.getBytes(UTF_8)));
    } else if (simulation.now >= endsAtMillis) {
      endAttempt(simulation.drawOneIn(8) ? ResultKind.THREW : ResultKind.COMPLETED);
    }
  }

  private void startAttempt(SimulatedAttempt attempt) {
    if (taskCount++ == 0) {
      acceptsTasks = !attempt.cancelRequested;
      framesToAgent.add(new Frame(acceptsTasks ? Frame.Type.READY : Frame.Type.WITHDRAWN, 0));
    }
    if (acceptsTasks) {
      current = attempt;
      endsAtMillis = simulation.now + attempt.job.millis();
      remainingCallCount = attempt.job.calls();
      simulation.invariants.onAttemptStarted(attempt, agent);
      if (simulation.drawOneIn(10)) {
        framesToAgent.add(
            new Frame(
                Frame.Type.LOG,
                LogLevel.INFO.ordinal(),
                "starting".repeat(simulation.random.nextInt(1, 300)).getBytes(UTF_8)));
      }
    }
  }

  private void endAttempt(ResultKind kind) {
    boolean completed = kind == ResultKind.COMPLETED;
    boolean threwHarmlessException = kind == ResultKind.THREW && simulation.drawOneIn(2);
    acceptsTasks =
        (completed || threwHarmlessException) && taskCount < config.getMaxTasksPerWorker();
    long[] numbers = {current.id, kind.ordinal(), acceptsTasks ? 0 : 1, 0, 0, 0};
    byte[] value = completed ? current.job.toResult().toByteArray() : new byte[0];
    Frame result = new Frame(Frame.Type.RESULT, numbers, value);
    framesToAgent.add(completed ? result : result.withFailure(FailureInfo.of("the task threw")));
    simulation.invariants.onAttemptStopped(current, completed);
    current = null;
  }

  /** Checks that the agent ends a worker during an attempt only to kill that very attempt. */
  @Override
  public void finishAfterExit(AssignedAttempt firstAttempt) {
    if (current != null && exitCode != CRASH_EXIT_CODE) {
      simulation.recordCoverage(CoverageEvent.WORKER_KILLED);
      assertThat(
              firstAttempt != null
                  && firstAttempt.id == current.id
                  && firstAttempt.isKillRequired())
          .as("the kill of a worker was meant for task %s", current.taskId)
          .isTrue();
    }
  }

  @Override
  public void start(List<Frame> preloadFrames) {}

  @Override
  public void sendFrames(List<Frame> frames) {
    framesFromAgent.addAll(frames);
  }

  @Override
  public void closePipe() {
    pipeClosed = true;
  }

  @Override
  public void kill() {
    killed = true;
  }

  @Override
  public void requestPoll() {}

  @Override
  public long getResidentBytes() {
    return 0;
  }

  @Override
  public void deleteScratchDirectory(long attemptId) {}

  @Override
  public boolean pollOutput(AssignedAttempt attempt) {
    return false;
  }

  @Override
  public void receiveFrame(AssignedAttempt attempt, Frame frame) {}

  @Override
  public void finishOutput(AssignedAttempt attempt, long endOffset) {}

  @Override
  public String getTail() {
    return "";
  }

  @Override
  public WorkerTuning getTuning() {
    return this;
  }

  @Override
  public void setExpectedDefinition(BoundDefinition definition) {}

  @Override
  public void recordTask(BoundDefinition definition) {
    receivedTaskCount++;
  }

  @Override
  public boolean isTunedFor(BoundDefinition definition) {
    return receivedTaskCount < tunedTaskCount;
  }

  @Override
  public void recordReplacement() {}

  @Override
  public boolean beginSample() {
    return false;
  }

  @Override
  public void describeIn(TaskOutcome.Builder outcome) {}
}
