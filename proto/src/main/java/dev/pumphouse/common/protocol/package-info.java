/**
 * The constants, rules and message builders that both ends of a stream share. It may use {@code
 * util}.
 */
@NullMarked
package dev.pumphouse.common.protocol;

import org.jspecify.annotations.NullMarked;
