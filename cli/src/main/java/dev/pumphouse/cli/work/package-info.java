/**
 * The exec and run subcommands, and the options of every subcommand that submits tasks. May use
 * {@code support} and {@code output}.
 */
@NullMarked
package dev.pumphouse.cli.work;

import org.jspecify.annotations.NullMarked;
