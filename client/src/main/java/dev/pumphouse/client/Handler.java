package dev.pumphouse.client;

import org.jspecify.annotations.Nullable;

/**
 * Answers tasks' calls, in the pump or on its own executor. An exception reaches the task as a
 * failed call.
 */
@FunctionalInterface
public interface Handler {
  @Nullable Object handle(@Nullable Object[] arguments) throws Exception;

  /** A handler of one argument, whose type is checked. */
  @FunctionalInterface
  interface Of<A> {
    @Nullable Object handle(A argument) throws Exception;
  }
}
