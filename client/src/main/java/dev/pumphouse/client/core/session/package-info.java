/**
 * Applies the coordinator's events, and decides on submits. Uses {@code core}, {@code core.tasks}
 * and {@code core.acks}.
 */
@NullMarked
package dev.pumphouse.client.core.session;

import org.jspecify.annotations.NullMarked;
