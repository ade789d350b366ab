/** Long runs that check capacity, scalability and fault tolerance. May use {@code harness}. */
@NullMarked
package dev.pumphouse.bench.trials;

import org.jspecify.annotations.NullMarked;
