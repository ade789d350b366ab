/** A worker's standard streams. It may use {@code pipe}. */
@NullMarked
package dev.pumphouse.worker.output;

import org.jspecify.annotations.NullMarked;
