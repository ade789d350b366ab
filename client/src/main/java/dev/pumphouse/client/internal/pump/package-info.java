/**
 * The session's lock, callback dispatcher and connection. Uses {@code core} and {@code internal}.
 */
@NullMarked
package dev.pumphouse.client.internal.pump;

import org.jspecify.annotations.NullMarked;
