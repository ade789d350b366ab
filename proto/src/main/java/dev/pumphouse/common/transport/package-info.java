/**
 * Tickets, channels and the reconnecting stream to a coordinator. It may use {@code protocol} and
 * {@code util}.
 */
@NullMarked
package dev.pumphouse.common.transport;

import org.jspecify.annotations.NullMarked;
