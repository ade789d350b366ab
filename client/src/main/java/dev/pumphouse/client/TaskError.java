package dev.pumphouse.client;

import dev.pumphouse.worker.attempt.FailureInfo;
import java.io.Serializable;
import java.util.List;

/**
 * Why a task did not complete.
 *
 * @param type the class name of the exception that it threw; empty if it threw none
 * @param stack that exception's trace, where a timed-out task was stuck, or a dead JVM's last
 *     output
 */
public record TaskError(Kind kind, String type, String message, String stack)
    implements Serializable {
  public enum Kind {
    /** The task threw, or the command's exit code was not 0. */
    EXCEPTION,
    /** The worker died during the task, or ran out of heap. */
    CRASH,
    /** The task ran too long, or stalled. */
    TIMEOUT,
    /** The task's agent was lost. */
    LOST_AGENT,
    /** The task was cancelled or killed. */
    STOPPED,
    /** The script does not compile, the program does not exist, or a value cannot be passed. */
    INVALID,
    /** No worker could be started, or its init failed. */
    WORKER_START
  }

  /** The reason; for a timeout, also where the task was stuck. */
  @Override
  public String toString() {
    String reason = new FailureInfo(type, message, stack).toSummary();
    return kind != Kind.TIMEOUT ? reason : reason + describeStuckFrame();
  }

  /** The frames down to the first that is not the JDK's. */
  private String describeStuckFrame() {
    List<String> frames =
        stack
            .lines()
            .filter(line -> line.startsWith("\tat "))
            .map(line -> line.substring("\tat ".length()))
            .toList();
    String applicationFrame =
        frames.stream()
            .filter(frame -> !frame.matches("(java|jdk)\\.[\\w.]+(@[^/]+)?/.*"))
            .findFirst()
            .orElse("");
    return frames.isEmpty()
        ? ""
        : ", stuck in "
            + frames.get(0)
            + (applicationFrame.isEmpty() || applicationFrame.equals(frames.get(0))
                ? ""
                : " under " + applicationFrame);
  }
}
