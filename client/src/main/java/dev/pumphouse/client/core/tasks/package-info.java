/** The records of a client's tasks, and the table that holds them. Uses the public value types. */
@NullMarked
package dev.pumphouse.client.core.tasks;

import org.jspecify.annotations.NullMarked;
