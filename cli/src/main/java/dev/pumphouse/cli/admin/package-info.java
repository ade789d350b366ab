/**
 * Subcommands that inspect or control a running cluster. May use {@code support} and {@code
 * output}.
 */
@NullMarked
package dev.pumphouse.cli.admin;

import org.jspecify.annotations.NullMarked;
