/**
 * Queues the waiting tasks and assigns them to slots. Its queues are not stored, and are rebuilt
 * after a restart. May use {@code connections}, {@code state} and {@code model}.
 */
@NullMarked
package dev.pumphouse.coordinator.core.placement;

import org.jspecify.annotations.NullMarked;
