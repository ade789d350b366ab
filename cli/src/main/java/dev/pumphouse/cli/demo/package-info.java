/**
 * The demo subcommand and its tasks. May use {@code server}, {@code support} and {@code output}.
 */
@NullMarked
package dev.pumphouse.cli.demo;

import org.jspecify.annotations.NullMarked;
