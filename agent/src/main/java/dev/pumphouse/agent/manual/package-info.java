/**
 * Manual mode, in which attempts run on the application's thread. This package may use {@code
 * host}, {@code code} and {@code core}.
 */
@NullMarked
package dev.pumphouse.agent.manual;

import org.jspecify.annotations.NullMarked;
