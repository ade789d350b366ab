/** A coordinator and an agent inside the application's JVM, which the client loads as a service. */
@NullMarked
package dev.pumphouse.embedded;

import org.jspecify.annotations.NullMarked;
