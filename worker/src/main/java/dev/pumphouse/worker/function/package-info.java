/**
 * Encodes a lambda, an object or a script as a function, and invokes it. It may use {@code worker}.
 */
@NullMarked
package dev.pumphouse.worker.function;

import org.jspecify.annotations.NullMarked;
