/**
 * The entry point of the benchmarks, which check every task result. This package may use every
 * subpackage, and no subpackage may use this package.
 */
@NullMarked
package dev.pumphouse.bench;

import org.jspecify.annotations.NullMarked;
