/**
 * Subcommands that open a coordinator's store directly: backup, restore and rotate. May use {@code
 * support}.
 */
@NullMarked
package dev.pumphouse.cli.store;

import org.jspecify.annotations.NullMarked;
