/** A worker's entry point and main loop. It may use every other package of this module. */
@NullMarked
package dev.pumphouse.worker.runtime;

import org.jspecify.annotations.NullMarked;
