/**
 * The storage interfaces that the event loop needs, and their implementation without a database. It
 * may use {@code core}.
 */
@NullMarked
package dev.pumphouse.coordinator.store;

import org.jspecify.annotations.NullMarked;
