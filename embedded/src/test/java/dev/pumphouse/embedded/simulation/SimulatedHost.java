package dev.pumphouse.embedded.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.CompiledScript;
import dev.pumphouse.agent.core.OutcomeFactory;
import dev.pumphouse.agent.core.WorkerConfig;
import dev.pumphouse.agent.core.ports.AsyncCompiler;
import dev.pumphouse.agent.core.ports.CommandProcess;
import dev.pumphouse.agent.core.ports.MonotonicClock;
import dev.pumphouse.agent.core.ports.ProcessLauncher;
import dev.pumphouse.agent.core.ports.WorkerProcess;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.WorkerProfile;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The processes and the clock of one agent process. */
final class SimulatedHost implements ProcessLauncher, AsyncCompiler, MonotonicClock {
  /** The only command in the simulation is a schedule's on-failure command. */
  private static final Job ALERT = new Job("alert", 40, 0, 1, "", 0);

  static final String DISK_FULL_MESSAGE = "No space left on device";

  private final Simulation simulation;
  private final SimulatedAgent agent;
  private final int slotCount;
  private final long clockOffsetMillis;
  private final List<SimulatedWorker> workers = new ArrayList<>();
  private final List<SimulatedCommand> commands = new ArrayList<>();
  private Consumer<String> pendingProbe;

  SimulatedHost(
      Simulation simulation, SimulatedAgent agent, int slotCount, long clockOffsetMillis) {
    this.simulation = simulation;
    this.agent = agent;
    this.slotCount = slotCount;
    this.clockOffsetMillis = clockOffsetMillis;
  }

  void stepProcesses() {
    List.copyOf(workers).forEach(SimulatedWorker::step);
    List.copyOf(commands).forEach(SimulatedCommand::step);
    if (isProbing() && simulation.drawOneIn(3)) {
      Consumer<String> onProbed = pendingProbe;
      pendingProbe = null;
      onProbed.accept(agent.isDiskFull() ? DISK_FULL_MESSAGE : "");
    }
  }

  boolean isProbing() {
    return pendingProbe != null;
  }

  @Override
  public void probeHost(Consumer<String> onProbed) {
    assertThat(pendingProbe).as("an unfinished probe").isNull();
    pendingProbe = onProbed;
  }

  /** Delivers all frames and kills, in both directions, while no task makes progress. */
  void flushPipes() {
    boolean delivered = true;
    while (delivered) {
      delivered = false;
      for (SimulatedWorker worker : List.copyOf(workers)) {
        delivered |= worker.flushPipe();
      }
    }
  }

  @Override
  public WorkerProcess createWorker(WorkerConfig config, WorkerProcess.Listener listener) {
    workers.removeIf(SimulatedWorker::isExitReported);
    SimulatedWorker worker = new SimulatedWorker(simulation, agent, config, listener);
    workers.add(worker);
    assertThat(workers).hasSizeLessThanOrEqualTo(2 * slotCount);
    return worker;
  }

  @Override
  public CommandProcess createCommand(
      AssignedAttempt attempt, Consumer<TaskOutcome.Builder> onEnded) {
    return new SimulatedCommand(attempt, onEnded);
  }

  @Override
  public void enqueueScript(
      WorkerProfile profile, String script, Consumer<CompiledScript> onCompiled) {
    throw new AssertionError("no simulated client submits a script");
  }

  @Override
  public void flushScripts() {}

  @Override
  public long getMillis() {
    return simulation.now + clockOffsetMillis;
  }

  @Override
  public long getNanos() {
    return getMillis() * 1_000_000;
  }

  private final class SimulatedCommand implements CommandProcess {
    private final AssignedAttempt assigned;
    private final SimulatedAttempt attempt;
    private final Consumer<TaskOutcome.Builder> onEnded;
    private long endsAtMillis;

    SimulatedCommand(AssignedAttempt assigned, Consumer<TaskOutcome.Builder> onEnded) {
      this.assigned = assigned;
      this.onEnded = onEnded;
      String taskId = Protocol.formatTaskId(assigned.getSession().id, assigned.taskNumber);
      attempt = new SimulatedAttempt(assigned.id, taskId, assigned.attemptNumber, ALERT);
    }

    @Override
    public void start() {
      if (agent.isDiskFull()) {
        onEnded.accept(
            OutcomeFactory.fromFailure(Cause.CAUSE_INVALID, DISK_FULL_MESSAGE)
                .setStartFailure(StartFailure.START_FAILURE_HOST));
        return;
      }
      endsAtMillis = simulation.now + ALERT.millis();
      commands.add(this);
      simulation.invariants.onAttemptStarted(attempt, agent);
    }

    @Override
    public void stop() {
      endsAtMillis = simulation.now;
    }

    void step() {
      if (simulation.now >= endsAtMillis) {
        boolean completed = assigned.getStopReason() == null;
        commands.remove(this);
        simulation.invariants.onAttemptStopped(attempt, completed);
        onEnded.accept(
            completed
                ? TaskOutcome.newBuilder().setState(State.STATE_COMPLETED)
                : OutcomeFactory.fromStopReason(assigned));
      }
    }
  }
}
