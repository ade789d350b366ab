/**
 * The schedule subcommands. May use {@code admin}, {@code work}, {@code support} and {@code
 * output}.
 */
@NullMarked
package dev.pumphouse.cli.schedule;

import org.jspecify.annotations.NullMarked;
