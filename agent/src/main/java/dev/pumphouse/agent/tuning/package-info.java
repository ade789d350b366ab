/**
 * Makes workers start and warm up quickly, from what earlier workers of the same code did: CDS
 * archives, the choice of JIT compilers, and the classes to preload. This package may use {@code
 * process}, {@code code}, {@code core} and {@code core.ports}.
 */
@NullMarked
package dev.pumphouse.agent.tuning;

import org.jspecify.annotations.NullMarked;
