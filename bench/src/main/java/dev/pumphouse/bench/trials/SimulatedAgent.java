package dev.pumphouse.bench.trials;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.agent.core.AgentCore;
import dev.pumphouse.agent.core.AgentSession;
import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.AttemptRunner;
import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.transport.ReconnectingStream;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.AgentFrame;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.AgentsGrpc;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.ToAgentFrame;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * A real agent core on a real connection, whose tasks take {@link #TASK_MILLIS} and return their
 * argument.
 */
final class SimulatedAgent implements AttemptRunner, AutoCloseable {
  private static final long TASK_MILLIS = 1500;

  private final ReentrantLock lock = new ReentrantLock();
  private final AgentCore core;
  private final ReconnectingStream<AgentFrame, ToAgentFrame> stream;
  private final List<ArrayDeque<AssignedAttempt>> slots;
  private final long[] endsAt;

  SimulatedAgent(ChannelFactory channelFactory, String name, int slotCount) {
    slots = Stream.generate(ArrayDeque<AssignedAttempt>::new).limit(slotCount).toList();
    endsAt = new long[slotCount];
    core =
        new AgentCore(
            AgentSpec.newBuilder()
                .setId(name)
                .setName(name)
                .setSlots(slotCount)
                .addAllCapabilities(Capabilities.SUPPORTED)
                .build(),
            "",
            Threads::getMonotonicMillis);
    core.setRunner(this);
    stream =
        new ReconnectingStream<>(channelFactory, AgentsGrpc.getJoinMethod(), List.of(), core, lock);
    stream.open(null, Duration.ofSeconds(30));
  }

  /** Ends the tasks that are due. */
  void tick() {
    lock.lock();
    try {
      long now = Threads.getMonotonicMillis();
      for (int slot = 0; slot < endsAt.length; slot++) {
        if (!slots.get(slot).isEmpty() && now >= endsAt[slot]) {
          AssignedAttempt attempt = slots.get(slot).remove();
          core.onAttemptEnded(
              attempt,
              TaskOutcome.newBuilder()
                  .setState(State.STATE_COMPLETED)
                  .setValue(attempt.argument)
                  .setMicros(1000 * TASK_MILLIS)
                  .build());
          endsAt[slot] = now + TASK_MILLIS;
        }
      }
      core.tick();
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void enqueueAttempts(int slot, List<AssignedAttempt> attempts) {
    if (slots.get(slot).isEmpty()) {
      endsAt[slot] = Threads.getMonotonicMillis() + TASK_MILLIS;
    }
    slots.get(slot).addAll(attempts);
  }

  @Override
  public void stopAttempt(AssignedAttempt attempt) {
    slots.get(attempt.slotIndex).remove(attempt);
    core.onAttemptEnded(attempt, requireNonNull(attempt.getStopReason()));
  }

  @Override
  public void revokeAttempts(int slot, boolean keepFirst) {
    AssignedAttempt first = slots.get(slot).peek();
    slots.get(slot).removeIf(attempt -> !attempt.equals(first));
    core.onAttemptsRevoked(slot, first);
  }

  @Override
  public void onValueChanged(AgentSession session, String key) {}

  @Override
  public void dropSession(AgentSession session, Runnable onGone) {
    onGone.run();
  }

  @Override
  public void close() {
    stream.close();
  }
}
