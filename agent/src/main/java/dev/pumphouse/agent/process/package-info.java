/**
 * Starts and kills process trees, and holds all that is specific to the operating system. This
 * package may use {@code code}.
 */
@NullMarked
package dev.pumphouse.agent.process;

import org.jspecify.annotations.NullMarked;
