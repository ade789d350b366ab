/**
 * The coordinator's state machine. Events and clock readings come in; changes to store and effects
 * to execute go out. The core has no threads, no I/O and no clock.
 *
 * <p>Each subpackage may use only the subpackages after it in this list: {@code admin}, {@code
 * peers}, {@code schedules}, {@code tasks}, {@code placement}, {@code connections}, {@code state},
 * {@code cron}, {@code model}. This package wires them together.
 */
@NullMarked
package dev.pumphouse.coordinator.core;

import org.jspecify.annotations.NullMarked;
