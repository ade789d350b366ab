/**
 * The event loop, which runs the core, commits its changes and then performs its effects. It may
 * use {@code store} and {@code core}.
 */
@NullMarked
package dev.pumphouse.coordinator.loop;

import org.jspecify.annotations.NullMarked;
