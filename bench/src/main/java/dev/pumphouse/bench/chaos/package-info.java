/** The chaos trial: batches on a real cluster, through random kills, pauses and link cuts. */
@NullMarked
package dev.pumphouse.bench.chaos;

import org.jspecify.annotations.NullMarked;
