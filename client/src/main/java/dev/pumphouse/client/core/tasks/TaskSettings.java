package dev.pumphouse.client.core.tasks;

import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.TaskAttributes;

/**
 * A task's options in their protocol form.
 *
 * @param options the part that is sent once, in a definition that many tasks share
 * @param attributes the part that is sent with each task
 */
public record TaskSettings(Options options, TaskAttributes attributes) {
  public static final TaskSettings DEFAULTS =
      new TaskSettings(Options.getDefaultInstance(), TaskAttributes.getDefaultInstance());

  /** Returns {@code options}, with each unset field taken from {@code sessionDefaults}. */
  public Options.Builder mergeWithDefaults(Options sessionDefaults) {
    Options.Builder merged = sessionDefaults.toBuilder();
    return (options.hasRetry() ? merged.clearRetry() : merged).mergeFrom(options);
  }
}
