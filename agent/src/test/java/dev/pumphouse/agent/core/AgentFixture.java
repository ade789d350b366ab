package dev.pumphouse.agent.core;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pumphouse.agent.core.ports.AsyncCompiler;
import dev.pumphouse.agent.core.ports.CommandProcess;
import dev.pumphouse.agent.core.ports.MonotonicClock;
import dev.pumphouse.agent.core.ports.ProcessLauncher;
import dev.pumphouse.agent.core.ports.WorkerProcess;
import dev.pumphouse.agent.core.slots.SlotContext;
import dev.pumphouse.agent.core.slots.SlotRunner;
import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.proto.AgentDefine;
import dev.pumphouse.proto.AgentFrame;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.Assign;
import dev.pumphouse.proto.Define;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.FrameAck;
import dev.pumphouse.proto.KeepWarm;
import dev.pumphouse.proto.LeaseSettings;
import dev.pumphouse.proto.Publish;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.StopAttempt;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.ToAgentFrame;
import dev.pumphouse.proto.WorkerProfile;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The real core, slots and pool of a one-slot agent. The test acts as the coordinator, the
 * processes, the compiler and the clock, so it decides the order of all events.
 */
final class AgentFixture implements ProcessLauncher, AsyncCompiler, MonotonicClock {
  static final int PREFETCH_TIMEOUT_MILLIS = 100_000;

  final AgentCore core;
  final SlotRunner slots;
  private final List<String> effects = new ArrayList<>();
  private final List<AgentMessage> reports = new ArrayList<>();
  private final List<FakeWorker> workers = new ArrayList<>();
  private final Map<Long, TaskOutcome> outcomes = new HashMap<>();
  private final Map<Long, Consumer<TaskOutcome.Builder>> commandCallbacks = new HashMap<>();
  private final Map<String, Consumer<CompiledScript>> compilerCallbacks = new HashMap<>();
  private final ArrayDeque<Consumer<String>> pendingProbes = new ArrayDeque<>();

  /** Whether probes wait for {@link #finishProbe}. Otherwise each passes at once. */
  boolean holdsProbes;

  /** The quarantine reason in the agent's last frame. */
  String reportedQuarantineReason = "";

  private long nowMillis = 1;
  private long lastReceivedSequence;
  private long sessionId;
  private int epoch;

  AgentFixture() {
    core = new AgentCore(AgentSpec.newBuilder().setSlots(1).build(), "", this::getMillis);
    slots =
        new SlotRunner(
            new SlotContext(core, this, this, this, text -> effects.add("warning: " + text)), 1);
    core.setRunner(slots);
    core.onStreamOpened(this::receiveFrame);
    core.onFrame(ToAgentFrame.newBuilder().setWelcome(LeaseSettings.getDefaultInstance()).build());
  }

  static WorkerProfile.Builder newReusableProfile() {
    return WorkerProfile.newBuilder().setMaxTasksPerWorker(100);
  }

  /** Opens a new session, to which later assignments belong. */
  void openSession(WorkerProfile.Builder profile) {
    openSession(profile, Definition.newBuilder());
  }

  void openSession(WorkerProfile.Builder profile, Definition.Builder definition) {
    sessionId++;
    AgentDefine.Builder define =
        AgentDefine.newBuilder()
            .setProfile(profile)
            .setDefine(Define.newBuilder().setDefinition(definition));
    sendInstruction(AgentInstruction.newBuilder().setDefine(define));
  }

  /** Assigns attempts 1 to 3, lets worker 1 start the first, and discards the effects. */
  FakeWorker startWorkerWithTwoPrefetchedAttempts() {
    assignAttempts(1, 2, 3);
    FakeWorker worker = getWorker(1);
    worker.sendReady();
    assertEffects("worker 1: start", "worker 1: RUN 1", "worker 1: RUN 2", "worker 1: RUN 3");
    return worker;
  }

  /** The ids must be consecutive. The argument of attempt N is "script N". */
  void assignAttempts(long... attemptIds) {
    Assign.Builder assign =
        Assign.newBuilder()
            .setEpoch(epoch)
            .setFirstAttemptId(attemptIds[0])
            .setPrefetchTimeoutMillis(PREFETCH_TIMEOUT_MILLIS);
    for (long attemptId : attemptIds) {
      assign.addTasks(attemptId).addArguments(ByteString.copyFromUtf8("script " + attemptId));
    }
    sendInstruction(AgentInstruction.newBuilder().setAssign(assign));
  }

  void killAttempt(long attemptId) {
    stopAttempt(attemptId, StopSpec.newBuilder().setKill(true));
  }

  void cancelAttempt(long attemptId) {
    stopAttempt(attemptId, StopSpec.newBuilder());
  }

  private void stopAttempt(long attemptId, StopSpec.Builder spec) {
    sendInstruction(
        AgentInstruction.newBuilder()
            .setStop(StopAttempt.newBuilder().setAttemptId(attemptId).setSpec(spec)));
  }

  void keepWorkersWarm(int workerCount) {
    sendInstruction(
        AgentInstruction.newBuilder()
            .setKeepWarm(KeepWarm.newBuilder().setWorkerCount(workerCount)));
    advanceClock(1);
  }

  void publishValue(String key, String value) {
    sendInstruction(
        AgentInstruction.newBuilder()
            .setPublish(Publish.newBuilder().setKey(key).setValue(ByteString.copyFromUtf8(value))));
  }

  void dropSession() {
    sendInstruction(AgentInstruction.newBuilder().setDropSession(true));
  }

  private void sendInstruction(AgentInstruction.Builder instruction) {
    core.onFrame(
        ToAgentFrame.newBuilder().addInstructions(instruction.setSession(sessionId)).build());
  }

  /** Moves the clock in one step, and then ticks once. */
  void advanceClock(long millis) {
    nowMillis += millis;
    core.tick();
    slots.tick();
  }

  /** Workers are numbered from 1, in the order of their creation. */
  FakeWorker getWorker(int number) {
    return workers.get(number - 1);
  }

  void finishCompilation(String script, CompiledScript result) {
    compilerCallbacks.remove(script).accept(result);
  }

  void finishCommand(long attemptId, State state) {
    commandCallbacks.remove(attemptId).accept(TaskOutcome.newBuilder().setState(state));
  }

  /** An empty {@code failure} means that the probe passes. */
  void finishProbe(String failure) {
    pendingProbes.remove().accept(failure);
  }

  StartFailure getStartFailure(long attemptId) {
    return outcomes.get(attemptId).getStartFailure();
  }

  /** The failure of an outcome that {@link #assertEffects} has seen. */
  Failure getFailure(long attemptId) {
    return outcomes.get(attemptId).getFailure();
  }

  /**
   * Compares all the effects since the last call: first those on the host, and then the outcomes,
   * requeues and session drops that were reported to the coordinator.
   */
  void assertEffects(String... expected) {
    core.getReporter().outbox.requestFlush();
    core.onFrame(
        ToAgentFrame.newBuilder()
            .setAck(FrameAck.newBuilder().setSequence(lastReceivedSequence))
            .build());
    reports.forEach(this::recordReport);
    reports.clear();
    assertThat(effects).containsExactly(expected);
    effects.clear();
  }

  void assertNoEffects() {
    assertEffects();
  }

  private void receiveFrame(AgentFrame frame) {
    lastReceivedSequence = Math.max(lastReceivedSequence, frame.getSequence());
    reports.addAll(frame.getMessagesList());
    reportedQuarantineReason = frame.getQuarantineReason();
  }

  private void recordReport(AgentMessage report) {
    OutcomeBatchBuilder.forEach(
        report.getOutcomes(),
        (attemptId, outcome) -> {
          assertThat(outcomes.put(attemptId, outcome)).as("an earlier outcome").isNull();
          effects.add("attempt " + attemptId + ": " + outcome.getState().name().substring(6));
        });
    if (report.getRequeued()) {
      epoch++;
      long keptId = report.getAttemptId();
      effects.add(keptId == 0 ? "requeue all" : "requeue all but " + keptId);
    } else if (report.hasThreadDump()) {
      effects.add(
          "attempt " + report.getAttemptId() + ": threads [" + report.getThreadDump() + "]");
    } else if (report.hasSessionDropped()) {
      effects.add("session " + report.getSessionDropped() + ": dropped");
    }
  }

  @Override
  public WorkerProcess createWorker(WorkerConfig config, WorkerProcess.Listener listener) {
    int number = workers.size() + 1;
    workers.add(
        new FakeWorker(
            number, listener, effect -> effects.add("worker " + number + ": " + effect)));
    return getWorker(number);
  }

  @Override
  public CommandProcess createCommand(
      AssignedAttempt attempt, Consumer<TaskOutcome.Builder> onEnded) {
    commandCallbacks.put(attempt.id, onEnded);
    return new CommandProcess() {
      @Override
      public void start() {
        effects.add("command " + attempt.id + ": start");
      }

      @Override
      public void stop() {
        effects.add("command " + attempt.id + (attempt.isKillRequired() ? ": kill" : ": stop"));
      }
    };
  }

  @Override
  public void enqueueScript(
      WorkerProfile profile, String script, Consumer<CompiledScript> onCompiled) {
    compilerCallbacks.put(script, onCompiled);
  }

  @Override
  public void probeHost(Consumer<String> onProbed) {
    if (holdsProbes) {
      effects.add("probe");
      pendingProbes.add(onProbed);
    } else {
      onProbed.accept("");
    }
  }

  @Override
  public void flushScripts() {}

  @Override
  public long getMillis() {
    return nowMillis;
  }

  @Override
  public long getNanos() {
    return nowMillis * 1_000_000;
  }
}
