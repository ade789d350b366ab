package dev.pumphouse.agent.core.slots;

import dev.pumphouse.agent.core.AgentSession;
import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.AttemptRunner;
import dev.pumphouse.agent.core.WorkerConfig;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Runs attempts in an agent's slots, which share one worker pool. The owner calls one method at a
 * time, and {@link #tick} every few milliseconds while there is work.
 */
public final class SlotRunner implements AttemptRunner {
  private final SlotContext context;
  public final WorkerPool pool;
  private final List<Slot> slots;
  private long totalPauseMillis;

  /** An agent with a {@code slotCount} of zero still has one slot, for manual mode's commands. */
  public SlotRunner(SlotContext context, int slotCount) {
    this.context = context;
    pool = new WorkerPool(context, Math.max(1, slotCount));
    slots =
        IntStream.range(0, Math.max(1, slotCount))
            .mapToObj(index -> new Slot(context, pool, index))
            .toList();
  }

  @Override
  public void enqueueAttempts(int slotIndex, List<AssignedAttempt> attempts) {
    slots.get(slotIndex).enqueueAttempts(attempts);
  }

  @Override
  public void onInstructionsHandled() {
    context.compiler().flushScripts();
  }

  @Override
  public void stopAttempt(AssignedAttempt attempt) {
    slots.get(attempt.slotIndex).stopAttempt(attempt);
  }

  @Override
  public void revokeAttempts(int slotIndex, boolean keepFirst) {
    slots.get(slotIndex).revokeAttempts(keepFirst);
  }

  @Override
  public boolean requestThreadDump(AssignedAttempt attempt) {
    return slots.get(attempt.slotIndex).requestThreadDump(attempt);
  }

  @Override
  public void onValueChanged(AgentSession session, String key) {
    pool.listWorkers(session).forEach(worker -> worker.invalidateValue(key));
  }

  @Override
  public void keepWorkersWarm(WorkerConfig config, int workerCount) {
    if (config.allowsPrestart()) {
      pool.warmTargets.setTarget(config, workerCount);
    } else {
      stopKeepingWorkersWarm(config.session);
    }
  }

  @Override
  public void stopKeepingWorkersWarm(AgentSession session) {
    pool.warmTargets.removeTarget(session);
  }

  @Override
  public void dropSession(AgentSession session, Runnable onDropped) {
    pool.dropSession(session, onDropped);
  }

  @Override
  public void probeHost(Consumer<String> onProbed) {
    context.launcher().probeHost(onProbed);
  }

  /** The agent has not run for {@code pauseMillis}, which no worker's start timeout counts. */
  public void excludePause(long pauseMillis) {
    totalPauseMillis += pauseMillis;
  }

  public void tick() {
    long now = context.clock().getMillis();
    slots.forEach(slot -> slot.tick(now, now - totalPauseMillis));
    pool.tick(now, now - totalPauseMillis);
  }
}
