package dev.pumphouse.coordinator.core.tasks;

import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.coordinator.core.connections.AgentPresence;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.Failures;
import dev.pumphouse.coordinator.core.model.RequestValidator;
import dev.pumphouse.coordinator.core.placement.SchedulingQueues;
import dev.pumphouse.coordinator.core.state.Agent;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.proto.AttemptInfo;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.State;
import java.util.List;

/**
 * Times out the tasks whose deadline has passed. An agent does that for the attempts that it has,
 * also while the coordinator is down, so an assigned task is ended here only if its agent is gone.
 */
public record DeadlineEnforcer(TaskLifecycle lifecycle, CoordinatorLimits limits) {
  /** A disconnected agent has this long to return with an outcome that was in time. */
  private static final long MAX_AGENT_SILENCE_MILLIS = 3000;

  private static final long RECHECK_INTERVAL_MILLIS = 100;
  private static final int MAX_QUOTED_FAILURE_CHARS = 200;

  /** Leaves the tasks beyond the limit of one transaction for the next. */
  public void endOverdueTasks() {
    SchedulingQueues queues = lifecycle.queues();
    for (int count = 0; count < limits.getMaxBulkTaskCount(); count++) {
      Task task = queues.pollOverdueTask();
      if (task == null) {
        return;
      }
      if (task.slot == null) {
        endTask(
            task, "while it was queued: " + queues.explainWait(task) + describeLastFailure(task));
      } else if (isAgentGone(task.slot.agent) && task.getExclusionKey().isEmpty()) {
        // An exclusion key must stay held until the attempt is known to have stopped.
        endTask(task, "while its agent " + task.slot.agent.getName() + " was disconnected");
      } else {
        queues.recheckDeadline(task, RECHECK_INTERVAL_MILLIS);
      }
    }
  }

  private boolean isAgentGone(Agent agent) {
    AgentPresence presence = AgentPresence.of(agent);
    return presence.connection == null
        && lifecycle.clock().getMonotonicMillis() - presence.lastReceivedAtMillis
            > MAX_AGENT_SILENCE_MILLIS;
  }

  private void endTask(Task task, String circumstance) {
    String deadline =
        Durations.format(RequestValidator.clampMillis(task.attributes.getDeadlineMillis()));
    lifecycle.endTask(
        task,
        TaskOutcomes.of(
            State.STATE_TIMED_OUT,
            Cause.CAUSE_TIMEOUT,
            "the task's deadline of " + deadline + " passed " + circumstance));
  }

  private static String describeLastFailure(Task task) {
    List<AttemptInfo> attempts = task.execution.getEarlierAttemptsList();
    if (attempts.isEmpty()) {
      return "";
    }
    Failure failure =
        Failures.abbreviate(
            attempts.get(attempts.size() - 1).getFailure(), MAX_QUOTED_FAILURE_CHARS);
    return ". The last failure: "
        + (failure.getType().isEmpty() ? "" : failure.getType() + ": ")
        + failure.getMessage();
  }
}
