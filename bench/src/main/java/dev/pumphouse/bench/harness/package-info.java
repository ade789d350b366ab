/**
 * Process management, timing and result checks for the benchmarks. Uses no other package of this
 * module.
 */
@NullMarked
package dev.pumphouse.bench.harness;

import org.jspecify.annotations.NullMarked;
