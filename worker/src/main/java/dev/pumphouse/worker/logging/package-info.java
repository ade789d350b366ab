/**
 * The SLF4J provider of a worker that forwards its logs. SLF4J comes from the application's class
 * path. It may use {@code pipe}, {@code attempt}, {@code context} and {@code worker}.
 */
@NullMarked
package dev.pumphouse.worker.logging;

import org.jspecify.annotations.NullMarked;
