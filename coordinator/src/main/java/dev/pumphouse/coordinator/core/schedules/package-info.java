/**
 * Starts the runs of schedules at their due times. May use {@code tasks}, {@code connections},
 * {@code state}, {@code cron} and {@code model}.
 */
@NullMarked
package dev.pumphouse.coordinator.core.schedules;

import org.jspecify.annotations.NullMarked;
