/**
 * The entry point of the pumphouse command, and the subcommands that concern the installation
 * itself. Each subcommand is one class. This package may use every subpackage, and no subpackage
 * may use this package.
 */
@NullMarked
package dev.pumphouse.cli;

import org.jspecify.annotations.NullMarked;
