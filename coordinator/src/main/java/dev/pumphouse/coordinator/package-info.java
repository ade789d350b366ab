/**
 * Starts a coordinator: it recovers the store, takes leadership and connects the subpackages. It
 * may use all of them, and none of them uses it.
 */
@NullMarked
package dev.pumphouse.coordinator;

import org.jspecify.annotations.NullMarked;
