/** The frames between an agent and its worker. It may use {@code attempt}. */
@NullMarked
package dev.pumphouse.worker.pipe;

import org.jspecify.annotations.NullMarked;
