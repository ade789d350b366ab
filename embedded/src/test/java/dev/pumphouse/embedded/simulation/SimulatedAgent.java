package dev.pumphouse.embedded.simulation;

import dev.pumphouse.agent.core.AgentCore;
import dev.pumphouse.agent.core.slots.SlotContext;
import dev.pumphouse.agent.core.slots.SlotRunner;
import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.proto.AgentFrame;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.ToAgentFrame;

/**
 * An agent's real core, slots and pool, on a host that crashes, freezes, fills its disk, drains and
 * restarts.
 */
final class SimulatedAgent {
  private final Simulation simulation;
  private final AgentSpec.Builder spec;
  private final long clockOffsetMillis;
  private int startCount;
  private AgentCore core;
  private SlotRunner slots;
  private SimulatedHost host;
  private SimulatedLink<AgentFrame, ToAgentFrame> link;
  private long outageEndMillis;
  private boolean frozen;

  /** Zero unless the disk is full. A restart of the agent frees no space. */
  private long diskFullUntilMillis;

  SimulatedAgent(Simulation simulation, String name, boolean gpu) {
    this.simulation = simulation;
    this.spec =
        AgentSpec.newBuilder()
            .addAllCapabilities(Capabilities.SUPPORTED)
            .setName(name)
            .setDirectoryIdentity(name)
            .setSlots(1 + simulation.random.nextInt(3))
            .addLabels("gpu=" + gpu);
    this.clockOffsetMillis = simulation.random.nextInt(600_000);
  }

  void step() {
    if (simulation.now < outageEndMillis) {
      return;
    }
    if (core == null) {
      startAgent();
    } else if (frozen) {
      resumeAgent();
    }
    core.tick();
    slots.tick();
    link.step();
    host.stepProcesses();
    core.flush();
    stepDisk();
    if (core.hasLeft()) {
      simulation.recordCoverage(Simulation.CoverageEvent.DRAINED);
      terminateAgent();
    } else if (simulation.shouldInjectFault(0.05)) {
      terminateAgent();
    } else if (simulation.shouldInjectFault(0.05)) {
      frozen = true;
      outageEndMillis = simulation.pickOutageEndMillis();
    } else if (simulation.shouldInjectFault(0.04)) {
      core.drain();
    }
  }

  /**
   * The disk stays full during a probe. A probe that passed would rightly blame the task, and the
   * invariants allow no task to fail because of a full disk.
   */
  private void stepDisk() {
    if (!core.getQuarantineReason().isEmpty()) {
      simulation.recordCoverage(Simulation.CoverageEvent.QUARANTINED);
    }
    if (simulation.shouldInjectFault(0.08)) {
      diskFullUntilMillis = simulation.pickOutageEndMillis();
    } else if (simulation.now >= diskFullUntilMillis && !host.isProbing()) {
      diskFullUntilMillis = 0;
    }
  }

  boolean isDiskFull() {
    return diskFullUntilMillis != 0;
  }

  private void startAgent() {
    String replacedAgentId = spec.getId();
    spec.setId(spec.getName() + "#" + ++startCount);
    host = new SimulatedHost(simulation, this, spec.getSlots(), clockOffsetMillis);
    core = new AgentCore(spec.build(), replacedAgentId, host::getMillis);
    slots = new SlotRunner(new SlotContext(core, host, host, host, warning -> {}), spec.getSlots());
    core.setRunner(slots);
    link =
        new SimulatedLink<>(
            simulation, core, CoordinatorCore::onAgentFrame, CoordinatorCore::onAgentClosed);
  }

  /**
   * On a host that was frozen, an attempt may briefly overlap its retry (docs/guarantees.md). The
   * invariants allow no overlap, so here the agent fences its attempts before any task resumes.
   */
  private void resumeAgent() {
    host.flushPipes();
    core.tick();
    host.flushPipes();
    frozen = false;
  }

  private void terminateAgent() {
    simulation.invariants.onAgentDied(this);
    link.abandon();
    core = null;
    outageEndMillis = simulation.pickOutageEndMillis();
  }

  boolean isFrozen() {
    return frozen;
  }

  boolean isIdle() {
    return core != null && core.isIdle();
  }
}
