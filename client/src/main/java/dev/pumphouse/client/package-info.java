/** The library that applications use. Start at {@link dev.pumphouse.client.Pumphouse}. */
@NullMarked
package dev.pumphouse.client;

import org.jspecify.annotations.NullMarked;
