/**
 * Handles the frames and the leases of clients and agents. May use {@code tasks}, {@code
 * placement}, {@code connections}, {@code state} and {@code model}.
 */
@NullMarked
package dev.pumphouse.coordinator.core.peers;

import org.jspecify.annotations.NullMarked;
