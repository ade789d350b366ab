package dev.pumphouse.client.core.tasks;

/**
 * The bounds on what a client holds.
 *
 * @param maxPendingTasks how many tasks may be live or unread before a submit waits
 * @param channelCapacity how many tasks the completion channel holds before it drops the oldest
 * @param maxRetainedTasks how many tasks that have been read stay in the task table
 * @param maxRetainedBytes the bound on the results of those retained tasks
 */
public record SessionLimits(
    int maxPendingTasks, int channelCapacity, int maxRetainedTasks, long maxRetainedBytes) {}
