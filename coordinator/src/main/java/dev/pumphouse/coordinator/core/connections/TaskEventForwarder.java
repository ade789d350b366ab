package dev.pumphouse.coordinator.core.connections;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.common.protocol.LogMarkers;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.Chunk;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.OutputAck;
import dev.pumphouse.proto.Progress;
import dev.pumphouse.proto.TaskOutcome;
import org.jspecify.annotations.Nullable;

/**
 * Forwards a task's events to its client. For a congested client, only the latest progress is kept
 * and log lines are counted. With no client connected, events are dropped: a hello resends state.
 */
public final class TaskEventForwarder {
  private TaskEventForwarder() {}

  public static void forwardStarted(Task task, int pid, long wallMillis) {
    TaskActivity activity = TaskActivity.of(task);
    activity.startedAt = activity.startedAt == 0 ? wallMillis : activity.startedAt;
    activity.pid = pid;
    send(task, ClientEvent.newBuilder().setStarted(task.getAttemptNumber()));
  }

  public static void forwardProgress(Task task, Progress progress) {
    TaskActivity activity = TaskActivity.of(task);
    activity.progress = progress;
    activity.progressUnsent = true;
    if (isClientWritable(task)) {
      sendWithheldEvents(task, activity);
    }
  }

  public static void forwardLog(Task task, LogLine line) {
    TaskActivity activity = TaskActivity.of(task);

    if (line.getStreamed()) {
      return;
    }
    if (isClientWritable(task)) {
      sendWithheldEvents(task, activity);
      send(task, ClientEvent.newBuilder().setLog(line));
    } else {
      activity.droppedLineCount += Math.max(1, line.getDropped());
    }
  }

  public static void forwardChunk(Task task, Chunk chunk) {
    if (isOutputWatched(task)) {
      send(task, ClientEvent.newBuilder().setChunk(chunk)); // The agent bounds the unacked chunks.
    } else {
      resynchronizeOutput(task);
    }
  }

  public static void forwardOutputAck(Task task, OutputAck ack) {
    AgentConnection agent = AgentPresence.findConnection(task);
    if (agent != null) {
      agent.sendInstruction(task.getOwner(), AgentInstruction.newBuilder().setOutputAck(ack));
    }
  }

  /** Reports a failed attempt that will be retried, and resets the attempt's start and progress. */
  public static void forwardRetrying(Task task, Failure failure) {
    TaskActivity activity = TaskActivity.find(task);
    if (activity != null) {
      activity.startedAt = 0;
      activity.progress = null;
    }
    send(task, ClientEvent.newBuilder().setRetrying(failure));
  }

  /** Tells the agent of a task that streams output that the client has attached or detached. */
  public static void resynchronizeOutput(Task task) {
    if (task.definition.getOptions().getStreamOutput()) {
      forwardOutputAck(
          task,
          OutputAck.newBuilder()
              .setAttemptId(task.attemptId)
              .setResend(true)
              .setUnwatched(!isOutputWatched(task))
              .build());
    }
  }

  private static boolean isOutputWatched(Task task) {
    return task.getOwner().isLeased() && task.definition.isCurrentGeneration();
  }

  /** Sends the dropped line count and the progress that were withheld from a congested client. */
  public static void sendWithheldEvents(Task task, TaskActivity activity) {
    if (activity.droppedLineCount > 0) {
      LogLine marker = LogMarkers.createDroppedMarker(activity.droppedLineCount);
      send(task, ClientEvent.newBuilder().setLog(marker));
      activity.droppedLineCount = 0;
    }
    if (activity.progressUnsent && activity.progress != null) {
      send(task, ClientEvent.newBuilder().setProgress(activity.progress));
      activity.progressUnsent = false;
    }
  }

  /** Sends the start and the progress of a running task to a client that has just attached. */
  public static void resendActivity(Task task) {
    TaskActivity activity = TaskActivity.find(task);
    if (activity != null && activity.startedAt != 0) {
      send(task, ClientEvent.newBuilder().setStarted(task.getAttemptNumber()));
      activity.progressUnsent = true;
      sendWithheldEvents(task, activity);
    }
  }

  public static void sendOutcome(Task task, TaskOutcome outcome) {
    ClientConnection client = findClient(task);
    if (client != null) {
      client.sendOutcome(task, outcome, /* counted= */ false);
    }
  }

  /** Sends an outcome that the client's counts already include. The client must be connected. */
  public static void resendOutcome(Task task) {
    requireNonNull(findClient(task))
        .sendOutcome(task, requireNonNull(task.outcome), /* counted= */ true);
  }

  static void send(Task task, ClientEvent.Builder event) {
    ClientConnection client = findClient(task);
    if (client != null) {
      client.send(event.setTask(task.number).build());
    }
  }

  private static boolean isClientWritable(Task task) {
    ClientConnection client = findClient(task);
    return client != null && !client.sink.isCongested();
  }

  private static @Nullable ClientConnection findClient(Task task) {
    return OwnerPresence.of(task.getOwner()).client;
  }
}
