/**
 * What subcommands print: text that is safe for a terminal, tables, JSON and the progress bar. Uses
 * no other package of this module.
 */
@NullMarked
package dev.pumphouse.cli.output;

import org.jspecify.annotations.NullMarked;
