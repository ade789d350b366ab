package dev.pumphouse.coordinator.core.model;

/**
 * One reading of both clocks.
 *
 * @param wallMillis for stored or displayed times, and for schedules
 * @param monotonicMillis for leases and timeouts, which must not expire when the wall clock jumps
 */
public record ClockReading(long wallMillis, long monotonicMillis) {}
