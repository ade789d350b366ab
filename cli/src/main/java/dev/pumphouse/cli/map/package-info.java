/**
 * The map subcommand: its input, the command for each line, and its report. May use {@code work},
 * {@code support} and {@code output}.
 */
@NullMarked
package dev.pumphouse.cli.map;

import org.jspecify.annotations.NullMarked;
