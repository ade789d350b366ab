/** The core's inputs, outputs and request validation. Uses no other package of the coordinator. */
@NullMarked
package dev.pumphouse.coordinator.core.model;

import org.jspecify.annotations.NullMarked;
