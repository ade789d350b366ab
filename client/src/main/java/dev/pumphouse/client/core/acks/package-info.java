/**
 * Decides when an outcome has been read, and when it is acknowledged. Uses {@code core} and {@code
 * core.tasks}.
 */
@NullMarked
package dev.pumphouse.client.core.acks;

import org.jspecify.annotations.NullMarked;
