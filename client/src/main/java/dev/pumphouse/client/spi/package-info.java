/** How the client finds and drives the embedded module. Not for applications. */
@NullMarked
package dev.pumphouse.client.spi;

import org.jspecify.annotations.NullMarked;
