package dev.pumphouse.coordinator.core.model;

import dev.pumphouse.common.util.Truncation;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Failure;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Shortens failures that are kept in large numbers. */
public final class Failures {
  private static final String OMITTED_MESSAGE =
      "the error is no longer kept: the coordinator was at its memory limit when the task ended";

  private static final Map<Integer, Failure> OMITTED_BY_CAUSE =
      IntStream.range(0, Cause.values().length)
          .boxed()
          .collect(
              Collectors.toUnmodifiableMap(
                  cause -> cause,
                  cause ->
                      Failure.newBuilder()
                          .setCauseValue(cause)
                          .setMessage(OMITTED_MESSAGE)
                          .build()));

  private Failures() {}

  /** Returns a failure that has only the cause of {@code failure}, and that many tasks share. */
  public static Failure omitDetails(Failure failure) {
    return OMITTED_BY_CAUSE.getOrDefault(failure.getCauseValue(), failure);
  }

  /** Whether {@code failure} equals a result of {@link #omitDetails}. */
  public static boolean isOmitted(Failure failure) {
    return failure.equals(OMITTED_BY_CAUSE.get(failure.getCauseValue()));
  }

  /** Returns {@code failure} without its stack trace, and with its message truncated. */
  public static Failure abbreviate(Failure failure, int maxMessageChars) {
    return failure.toBuilder()
        .clearStack()
        .setMessage(Truncation.truncate(failure.getMessage(), maxMessageChars))
        .build();
  }
}
