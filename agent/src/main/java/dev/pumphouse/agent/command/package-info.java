/**
 * Runs attempts that are commands. This package may use {@code host}, {@code process}, {@code core}
 * and {@code core.ports}.
 */
@NullMarked
package dev.pumphouse.agent.command;

import org.jspecify.annotations.NullMarked;
