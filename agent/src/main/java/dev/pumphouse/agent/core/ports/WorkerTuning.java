package dev.pumphouse.agent.core.ports;

import dev.pumphouse.agent.core.BoundDefinition;
import dev.pumphouse.proto.TaskOutcome;

/** How one worker's JVM is tuned. A JVM cannot change its options, so a change replaces it. */
public interface WorkerTuning {
  /** Names the definition that the JVM is to be tuned for. Call it before the process starts. */
  void setExpectedDefinition(BoundDefinition definition);

  /** The worker is being sent a task of {@code definition}. */
  void recordTask(BoundDefinition definition);

  /** False if a task of {@code definition} is worth a new worker with other options. */
  boolean isTunedFor(BoundDefinition definition);

  /** The worker is being retired because {@link #isTunedFor} was false. */
  void recordReplacement();

  /** Called on each tick while a task runs. If true, the worker must be sent {@code SAMPLE}. */
  boolean beginSample();

  /** Sets the fields of {@code outcome} that say how the JVM was tuned. */
  void describeIn(TaskOutcome.Builder outcome);
}
