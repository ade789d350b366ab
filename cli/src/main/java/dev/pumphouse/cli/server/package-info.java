/**
 * Subcommands that run a coordinator, an agent or a dashboard, with their metrics and health
 * checks. May use {@code store} and {@code support}.
 */
@NullMarked
package dev.pumphouse.cli.server;

import org.jspecify.annotations.NullMarked;
