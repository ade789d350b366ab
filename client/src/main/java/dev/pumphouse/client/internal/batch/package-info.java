/**
 * Reads the inputs of batches and waits for their outcomes. Uses the core, {@code pump} and {@code
 * tasks}.
 */
@NullMarked
package dev.pumphouse.client.internal.batch;

import org.jspecify.annotations.NullMarked;
