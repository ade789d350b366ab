package dev.pumphouse.client;

import dev.pumphouse.client.core.tasks.TaskSettings;
import dev.pumphouse.client.internal.ArgumentChecks;
import dev.pumphouse.common.protocol.NameValidator;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.TaskAttributes;
import java.time.Duration;

/**
 * How one task runs. Immutable: each method returns a changed copy. What is not set here comes from
 * the session's builder.
 */
public final class TaskOptions {
  private static final TaskOptions DEFAULTS = new TaskOptions(TaskSettings.DEFAULTS);

  final TaskSettings settings;

  private TaskOptions(TaskSettings settings) {
    this.settings = settings;
  }

  public static TaskOptions defaults() {
    return DEFAULTS;
  }

  /**
   * The name that operators see. The default is the name of the method that declares the lambda.
   */
  public TaskOptions name(String name) {
    return copyWith(
        settings.attributes().toBuilder().setName(NameValidator.checkText("a task's name", name)));
  }

  /** Counts from the start of each attempt, and ends the task even if it never yields. */
  public TaskOptions timeout(Duration timeout) {
    return copyWith(
        settings.options().toBuilder()
            .setTimeoutMillis(ArgumentChecks.toPositiveMillis("the timeout", timeout)));
  }

  /** Ends an attempt that reports no progress, or a command that writes nothing, for this long. */
  public TaskOptions stallTimeout(Duration timeout) {
    return copyWith(
        settings.options().toBuilder()
            .setStallTimeoutMillis(ArgumentChecks.toPositiveMillis("the stall timeout", timeout)));
  }

  /**
   * Ends the task as {@link TaskState#TIMED_OUT} this long after its submit. Unlike {@link
   * #timeout}, this counts the {@link #delay}, the time in the queue, and all attempts with their
   * backoffs.
   */
  public TaskOptions deadline(Duration deadline) {
    return copyWith(
        settings.attributes().toBuilder()
            .setDeadlineMillis(ArgumentChecks.toPositiveMillis("the deadline", deadline)));
  }

  /** Keeps the task queued for this long after its submit, also across a coordinator's restart. */
  public TaskOptions delay(Duration delay) {
    return copyWith(
        settings.attributes().toBuilder()
            .setDelayMillis(ArgumentChecks.toNonNegativeMillis("the delay", delay)));
  }

  public TaskOptions retry(Retry retry) {
    return copyWith(settings.options().toBuilder().setRetry(retry.spec));
  }

  /**
   * A higher priority starts first, across all sessions, and preempts no running task. The default
   * is 0.
   */
  public TaskOptions priority(int priority) {
    return copyWith(settings.options().toBuilder().setPriority(priority));
  }

  /** Runs only on an agent that has this label, and every other that is required. */
  public TaskOptions requireLabel(String key, String value) {
    return copyWith(
        settings.options().toBuilder()
            .addLabels(
                NameValidator.checkLabel(
                    NameValidator.checkName("the label's key", key) + "=" + value)));
  }

  /** Never runs at the same time as another task with this key, of any session, on any host. */
  public TaskOptions exclusive(String key) {
    return exclusive(key, 1);
  }

  /** Starts only while fewer than {@code limit} tasks with this key are running. */
  public TaskOptions exclusive(String key, int limit) {
    return copyWith(
        settings.attributes().toBuilder()
            .setExclusionKey(NameValidator.checkKey("an exclusion key", key))
            .setExclusionLimit(ArgumentChecks.checkAtLeast("the exclusion limit", limit, 1)));
  }

  /**
   * Makes a later submit with the same key, in the same session, return this task and start
   * nothing. That holds until the task is forgotten, or 100,000 later keyed tasks have been read.
   */
  public TaskOptions idempotencyKey(String key) {
    return copyWith(
        settings.attributes().toBuilder()
            .setIdempotencyKey(NameValidator.checkKey("an idempotency key", key)));
  }

  /**
   * Runs each attempt in a new worker, which starts only when a debugger attaches to this port of
   * its host's loopback address. The timeout and the stall timeout do not apply. A command, or a
   * task that runs in this JVM, ignores this option.
   */
  public TaskOptions waitForDebugger(int port) {
    if (port < 1 || port > 65_535) {
      throw new IllegalArgumentException(
          "the debugger's port must be from 1 to 65535, not " + port);
    }
    return copyWith(settings.options().toBuilder().setDebugPort(port));
  }

  /** Keeps no result: the result reads as null, and the task counts as read as soon as it ends. */
  public TaskOptions discardResult() {
    return copyWith(settings.options().toBuilder().setDiscardResult(true));
  }

  private TaskOptions copyWith(Options.Builder changed) {
    return new TaskOptions(new TaskSettings(changed.build(), settings.attributes()));
  }

  private TaskOptions copyWith(TaskAttributes.Builder changed) {
    return new TaskOptions(new TaskSettings(settings.options(), changed.build()));
  }
}
