/**
 * A worker's operating system process: its start, its pipe, its output and its temporary files.
 * This package may use {@code host}, {@code tuning}, {@code process}, {@code code}, {@code core}
 * and {@code core.ports}.
 */
@NullMarked
package dev.pumphouse.agent.pipe;

import org.jspecify.annotations.NullMarked;
