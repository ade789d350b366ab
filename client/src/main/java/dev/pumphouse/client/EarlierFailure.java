package dev.pumphouse.client;

import org.jspecify.annotations.Nullable;

/** An input that failed in an earlier run of a named batch, which this run has skipped. */
public record EarlierFailure<T extends @Nullable Object>(
    T input, long index, TaskState state, TaskError error) {}
