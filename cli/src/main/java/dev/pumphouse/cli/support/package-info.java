/**
 * What subcommands share: the connection to a cluster, exit codes and signal handling. May use
 * {@code output}.
 */
@NullMarked
package dev.pumphouse.cli.support;

import org.jspecify.annotations.NullMarked;
