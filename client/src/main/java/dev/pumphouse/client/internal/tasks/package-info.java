/** Submits, awaits, decodes and reads single tasks. Uses the core and {@code pump}. */
@NullMarked
package dev.pumphouse.client.internal.tasks;

import org.jspecify.annotations.NullMarked;
