/** Runs handlers and listeners in the pump. Uses the core, {@code pump} and {@code tasks}. */
@NullMarked
package dev.pumphouse.client.internal.callbacks;

import org.jspecify.annotations.NullMarked;
