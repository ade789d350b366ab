/**
 * Buffers and routes the messages to connected clients and agents. Its objects are not stored. May
 * use {@code state} and {@code model}.
 */
@NullMarked
package dev.pumphouse.coordinator.core.connections;

import org.jspecify.annotations.NullMarked;
