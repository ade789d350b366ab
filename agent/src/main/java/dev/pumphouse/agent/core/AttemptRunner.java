package dev.pumphouse.agent.core;

import java.util.List;
import java.util.function.Consumer;

/**
 * Carries out what {@link AgentCore} decides, and reports back to it. No method may block. Each
 * slot runs its attempts in order.
 */
public interface AttemptRunner {
  void enqueueAttempts(int slot, List<AssignedAttempt> attempts);

  /** All the instructions of a frame have been handled, so work that they share can start. */
  default void onInstructionsHandled() {}

  /**
   * Asks an attempt to stop or, if it {@link AssignedAttempt#isKillRequired requires a kill}, kills
   * it. An unstarted attempt ends with its {@link AssignedAttempt#getStopReason} and never starts.
   */
  void stopAttempt(AssignedAttempt attempt);

  /**
   * Drops the slot's attempts that have not started, then calls {@link
   * AgentCore#onAttemptsRevoked}.
   *
   * @param keepFirst whether to keep the first attempt even if it has not started
   */
  void revokeAttempts(int slot, boolean keepFirst);

  void onValueChanged(AgentSession session, String key);

  /**
   * Keeps so many initialised workers of {@code config}, and none of its session's other configs.
   */
  default void keepWorkersWarm(WorkerConfig config, int workerCount) {}

  default void stopKeepingWorkersWarm(AgentSession session) {}

  /**
   * Returns false if no worker is running the attempt. Otherwise {@link
   * AttemptReporter#reportThreadDump} may follow.
   */
  default boolean requestThreadDump(AssignedAttempt attempt) {
    return false;
  }

  /** Ends the session's workers, then runs {@code onDropped}. */
  void dropSession(AgentSession session, Runnable onDropped);

  /**
   * Checks that the host can start a process. {@code onProbed} runs once, with the reason why it
   * cannot, or with an empty string.
   */
  default void probeHost(Consumer<String> onProbed) {
    onProbed.accept("");
  }
}
