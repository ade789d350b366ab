/** The command line of the examples. Each example is a package below this one. */
@NullMarked
package dev.pumphouse.examples;

import org.jspecify.annotations.NullMarked;
