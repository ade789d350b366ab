/** The futures of tasks, and the executor. Uses the core, {@code pump} and {@code tasks}. */
@NullMarked
package dev.pumphouse.client.internal.futures;

import org.jspecify.annotations.NullMarked;
