/**
 * The threads, locks and I/O around the core. Not for applications. The subpackages use the public
 * value, listener and exception types, but none of the facades. This package uses only the JDK.
 */
@NullMarked
package dev.pumphouse.client.internal;

import org.jspecify.annotations.NullMarked;
