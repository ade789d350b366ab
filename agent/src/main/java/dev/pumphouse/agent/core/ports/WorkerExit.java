package dev.pumphouse.agent.core.ports;

import org.jspecify.annotations.Nullable;

/**
 * How a worker's process ended. If it was never spawned, or was stale, no task has reached it.
 *
 * @param spawnError why the process was never spawned
 * @param stale whether a jar on its class path changed, or its files were deleted, while it was a
 *     prestarted worker
 */
public record WorkerExit(int exitCode, @Nullable String spawnError, boolean stale) {}
