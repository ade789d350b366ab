/**
 * One attempt of a task, in a worker or in manual mode. It may use {@code function} and {@code
 * worker}.
 */
@NullMarked
package dev.pumphouse.worker.attempt;

import org.jspecify.annotations.NullMarked;
