package dev.pumphouse.client.core.tasks;

import dev.pumphouse.proto.Chunk;
import dev.pumphouse.proto.TaskOutcome;

/** Receives a task's streamed output, under the session's lock. */
public interface OutputSink {
  void onChunk(TaskRecord task, Chunk chunk);

  void onTaskEnded(TaskRecord task, TaskOutcome outcome, boolean isCommand);
}
