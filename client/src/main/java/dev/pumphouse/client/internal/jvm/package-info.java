/**
 * The options, properties and defaults that workers inherit from the application's JVM. Uses no
 * other client package.
 */
@NullMarked
package dev.pumphouse.client.internal.jvm;

import org.jspecify.annotations.NullMarked;
