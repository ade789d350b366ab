package dev.pumphouse.agent.core;

import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.TaskOutcome;
import java.util.function.Supplier;

/** Builds one message for consecutive attempts of a slot that have similar outcomes. */
record EndedMessageBuilder(int slot, boolean firstInWorker, OutcomeBatchBuilder columns)
    implements Supplier<AgentMessage> {
  boolean accepts(AssignedAttempt attempt, TaskOutcome outcome) {
    return attempt.slotIndex == slot
        && attempt.firstInWorker == firstInWorker
        && columns.accepts(outcome);
  }

  @Override
  public AgentMessage get() {
    return AgentMessage.newBuilder()
        .setSlot(slot)
        .setFirstInWorker(firstInWorker)
        .setOutcomes(columns.build())
        .build();
  }
}
