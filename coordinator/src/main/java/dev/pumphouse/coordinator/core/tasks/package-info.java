/**
 * Decides a task's transitions: submit, stop, retry and end. Keeps what tasks leave behind within
 * the memory limit. May use {@code placement}, {@code connections}, {@code state} and {@code
 * model}.
 */
@NullMarked
package dev.pumphouse.coordinator.core.tasks;

import org.jspecify.annotations.NullMarked;
