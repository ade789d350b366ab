package dev.pumphouse.coordinator.core.connections;

import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.core.state.BoundDefinition;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.Finished;
import dev.pumphouse.proto.TaskOutcome;
import java.util.function.Supplier;

/** Merges consecutive outcomes into one event for a client. */
final class FinishedEventBuilder implements Supplier<ClientEvent> {
  private final Finished.Builder event;
  private final OutcomeBatchBuilder outcomes;
  private final BoundDefinition definition;
  private long estimatedBytes;

  FinishedEventBuilder(Task first, TaskOutcome outcome, boolean counted) {
    definition = first.definition;
    outcomes = new OutcomeBatchBuilder(outcome);
    event = Finished.newBuilder().setCounted(counted).setCommand(definition.isCommand());
    if (!definition.isCurrentGeneration()) {
      // An earlier client submitted the task, so the current client does not know its name.
      event
          .setName(first.getName())
          .setInNamedBatch(definition.batch != null && definition.batch.isNamed());
    }
    add(first, outcome);
  }

  boolean accepts(Task task, TaskOutcome outcome, boolean counted) {
    return task.definition.equals(definition)
        && definition.isCurrentGeneration()
        && counted == event.getCounted()
        && estimatedBytes < Protocol.FRAME_BYTES
        && outcomes.accepts(outcome);
  }

  void add(Task task, TaskOutcome outcome) {
    event.setSequence(task.outcomeSequence);
    outcomes.add(task.number, outcome);
    estimatedBytes += OutcomeBatchBuilder.estimateBytes(outcome);
  }

  @Override
  public ClientEvent get() {
    return ClientEvent.newBuilder().setFinished(event.setOutcomes(outcomes.build())).build();
  }
}
