/**
 * Decides which process runs each attempt, and when a worker is started, reused, retired or killed.
 * This package may use {@code core} and {@code core.ports}.
 */
@NullMarked
package dev.pumphouse.agent.core.slots;

import org.jspecify.annotations.NullMarked;
