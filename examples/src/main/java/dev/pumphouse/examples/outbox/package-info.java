/** An outbox that a schedule and a trigger drain. Start reading at {@code Outbox}. */
@NullMarked
package dev.pumphouse.examples.outbox;

import org.jspecify.annotations.NullMarked;
