/**
 * The rows of the benchmark table: each workload, measured on Pumphouse and on its baselines. May
 * use {@code harness}.
 */
@NullMarked
package dev.pumphouse.bench.table;

import org.jspecify.annotations.NullMarked;
