/** Computes the due times of intervals and cron expressions. May use {@code model}. */
@NullMarked
package dev.pumphouse.coordinator.core.cron;

import org.jspecify.annotations.NullMarked;
