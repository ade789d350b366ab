/** Finds the application's code, and uploads it by content hash. Uses no other client package. */
@NullMarked
package dev.pumphouse.client.internal.code;

import org.jspecify.annotations.NullMarked;
